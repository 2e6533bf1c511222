// Porter's stemmer, in NLTK's default variant.

type Suffixes = [suffix: string, replacement: string][];

function longestFirst(rules: Record<string, string>): Suffixes {
  return Object.entries(rules).sort(([a], [b]) => b.length - a.length);
}

const WHOLE_WORDS = new Map(
  Object.entries({
    skies: "sky",
    dying: "die",
    lying: "lie",
    tying: "tie",
    innings: "inning",
    outings: "outing",
    cannings: "canning",
  }),
);
const UNCHANGED = new Set("news inning outing canning howe proceed exceed succeed".split(" "));

const DOUBLE_SUFFIXES = longestFirst({
  ational: "ate",
  tional: "tion",
  enci: "ence",
  anci: "ance",
  izer: "ize",
  bli: "ble",
  entli: "ent",
  eli: "e",
  ousli: "ous",
  ization: "ize",
  ation: "ate",
  ator: "ate",
  alism: "al",
  iveness: "ive",
  fulness: "ful",
  ousness: "ous",
  aliti: "al",
  iviti: "ive",
  biliti: "ble",
  fulli: "ful",
  logi: "log",
});

const DERIVING_SUFFIXES = longestFirst({
  icate: "ic",
  alize: "al",
  iciti: "ic",
  ical: "ic",
  ative: "",
  ful: "",
  ness: "",
});

const LAST_SUFFIXES: Suffixes =
  "ement ance ence able ible ment ant ent ism ate iti ous ive ize ion al er ic ou"
    .split(" ")
    .map((suffix) => [suffix, ""]);

const STEPS = [
  dropPlural,
  dropEdOrIng,
  turnYToI,
  reduceDoubleSuffix,
  reduceDerivingSuffix,
  dropLastSuffix,
  dropFinalE,
  undoubleFinalL,
];

export function stem(token: string): string {
  if (token.length < 4 || UNCHANGED.has(token)) return token;
  return WHOLE_WORDS.get(token) ?? STEPS.reduce((word, step) => step(word), token);
}

/** The word with `v` for each vowel and `c` for each consonant. */
function shape(word: string): string {
  let kinds = "";
  let previous = "";
  for (const letter of word) {
    previous = "aeiou".includes(letter) || (letter === "y" && previous === "c") ? "v" : "c";
    kinds += previous;
  }
  return kinds;
}

function measure(word: string): number {
  return shape(word).match(/vc/g)?.length ?? 0;
}

function isShort(word: string): boolean {
  const kinds = shape(word);
  return kinds === "vc" || (kinds.endsWith("cvc") && !/[wxy]$/.test(word));
}

/** Tries the longest suffix that matches, and no other. */
function replaceSuffix(
  word: string,
  suffixes: Suffixes,
  allows: (root: string, suffix: string) => boolean,
): string {
  const rule = suffixes.find(([suffix]) => word.endsWith(suffix));
  if (rule === undefined) return word;
  const [suffix, replacement] = rule;
  const root = word.slice(0, -suffix.length);
  return allows(root, suffix) ? root + replacement : word;
}

function dropPlural(word: string): string {
  if (word.endsWith("sses")) return word.slice(0, -2);
  if (word.endsWith("ies")) return word.slice(0, word.length === 4 ? -1 : -2);
  return word.endsWith("s") && !word.endsWith("ss") ? word.slice(0, -1) : word;
}

function dropEdOrIng(word: string): string {
  if (word.endsWith("ied")) return word.slice(0, word.length === 4 ? -1 : -2);
  if (word.endsWith("eed")) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const root = word.replace(/(?:ed|ing)$/, "");
  if (root === word || !shape(root).includes("v")) return word;
  if (/(?:at|bl|iz)$/.test(root)) return `${root}e`;
  if (root.at(-1) === root.at(-2) && shape(root).endsWith("c")) {
    return /[lsz]$/.test(root) ? root : root.slice(0, -1);
  }
  return measure(root) === 1 && isShort(root) ? `${root}e` : root;
}

function turnYToI(word: string): string {
  return replaceSuffix(word, [["y", "i"]], (root) => root.length >= 2 && shape(root).endsWith("c"));
}

function reduceDoubleSuffix(word: string): string {
  const allows = (root: string, suffix: string): boolean =>
    measure(suffix === "logi" ? `${root}l` : root) > 0;
  return replaceSuffix(replaceSuffix(word, [["alli", "al"]], allows), DOUBLE_SUFFIXES, allows);
}

function reduceDerivingSuffix(word: string): string {
  return replaceSuffix(word, DERIVING_SUFFIXES, (root) => measure(root) > 0);
}

function dropLastSuffix(word: string): string {
  return replaceSuffix(
    word,
    LAST_SUFFIXES,
    (root, suffix) => measure(root) > 1 && (suffix !== "ion" || /[st]$/.test(root)),
  );
}

function dropFinalE(word: string): string {
  return replaceSuffix(word, [["e", ""]], (root) => measure(root) > (isShort(root) ? 1 : 0));
}

function undoubleFinalL(word: string): string {
  return replaceSuffix(word, [["ll", "l"]], (root) => measure(`${root}l`) > 1);
}
