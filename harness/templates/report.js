const [search, level, result, shown] = ["search", "level", "result", "shown"].map((id) => document.getElementById(id));
const rules = [...document.querySelectorAll("tbody")].map((row) => ({ row, text: row.textContent.toLowerCase() }));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const { row, text } of rules) {
    row.hidden =
      !words.every((word) => text.includes(word)) ||
      (level.value !== "" && row.dataset.level !== level.value) ||
      (result.value !== "" && !row.querySelector(`.${result.value}`));
  }
  shown.textContent = `${rules.filter(({ row }) => !row.hidden).length} of ${rules.length} rules`;
}

function reveal(hash) {
  const finding = document.getElementById(hash.slice(1));
  if (!finding?.matches(".finding")) return;
  finding.open = finding.parentElement.open = true;
  finding.scrollIntoView();
}

document.addEventListener("input", filter);
document.addEventListener("click", ({ target }) => target.hash && reveal(target.hash));
filter();
reveal(location.hash);
