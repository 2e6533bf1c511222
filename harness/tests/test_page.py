"""index.html, in a real browser."""

import json
import shutil

import pytest
from binary import ROOT
from browser import Browser
from programs import FAULTS, neurons, run
from selenium.webdriver.support.select import Select
from workspace import BITMAPS, Workspace, flawed

# So that a parallel run starts one browser.
pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    user = Workspace(tmp_path_factory.mktemp("page"))
    user.run("check", *BITMAPS, *flawed("narrow", "lenient"), *flawed("hostile"), "--out", "out", code=1)
    return user.folder / "out/index.html"


def test_the_search_narrows_the_matrix(browser, page):
    browser.open(page)
    browser.one("#search").send_keys("general.no-hang")
    assert browser.visible_texts("th code") == ["general.no-hang"]


def test_the_filter_narrows_the_matrix(browser, page):
    browser.open(page)
    everything = browser.visible_texts("th code")
    Select(browser.one("#result")).select_by_visible_text("fail")
    failing = browser.visible_texts("th code")
    assert "pelion.bitmap.bits" in failing and "general.no-hang" not in failing
    assert browser.one("#shown").text == f"{len(failing)} of {len(everything)} rules"


def test_a_cell_leads_to_its_marked_difference(browser, page):
    browser.open(page)
    assert browser.visible_texts("mark") == []
    browser.one("td[data-name=acme] a.fail").click()
    assert len(browser.visible_texts("mark")) == 2


def test_hostile_text_is_shown_and_nothing_is_run_or_fetched(browser, page):
    browser.open(page)
    assert browser.title == "synaptest: FAILED"
    assert len(browser.all("script")) == 1
    assert "<script>document.title='pwned'</script>" in browser.visible_texts("body")[0]
    assert browser.all("[src], link") == []


def test_it_fits_a_phone_in_light_and_dark(browser, page):
    backgrounds = set()
    for scheme in ("light", "dark"):
        browser.open(page, 360, scheme)
        browser.execute_script("document.querySelectorAll('details').forEach(it => it.open = true)")
        assert browser.one("html").get_property("scrollWidth") <= 360
        backgrounds.add(browser.one("body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_it_leads_with_the_crash_and_shows_backticks_as_code(browser, page):
    browser.open(page)
    assert "It crashes" in browser.visible_texts("#pressing h3")[0]
    assert "netuids" not in "".join(browser.visible_texts(".targets"))
    assert browser.all("#rules td code") and "`" not in "".join(browser.visible_texts("#rules td"))


def test_a_scenario_is_drawn_and_one_crash_site_is_one_entry(browser, user):
    miners = '[{ uid = 0, count = 3 }, { uid = 7, behaviour = "%s" }]'
    rounds = (
        f"[[rounds]]\nrepeat = 4\nminers = {miners % 'honest'}\n[[rounds]]\nminers = {miners % 'refuses'}"
    )
    user.write("refusal.toml", f'format = 1\nprotocol = "cswon"\n{rounds}')
    user.run("check", "--scenario", "refusal.toml", *flawed("pays-refusals"), "--out", "drawn", code=1)
    browser.open(user.folder / "drawn/index.html", 360)
    assert "UID 7" in browser.visible_texts(".timeline th.fail")
    assert browser.visible_texts(".timeline .broke") == ["refuses\n0.750"]
    assert "Weight" in browser.visible_texts(".timeline th")
    assert browser.one("html").get_property("scrollWidth") <= 360

    user.run(
        "check", "--op", "pelion.bitmap", "--op", "pelion.netuids", *flawed("raises"), "--out", "one", code=1
    )
    browser.open(user.folder / "one/index.html")
    assert (len(browser.all(".cause")), len(browser.all(".finding"))) == (1, 2)


def test_a_programs_weights_are_drawn_for_a_failing_and_a_passing_case(browser, tmp_path):
    programs = neurons(tmp_path, FAULTS["keeps-scores-by-uid"]["edits"])
    cases = "validator/{subnet/new-hotkey,pay/garbage}"
    checked = run("check", tmp_path, *programs, "--only", cases, "--strict")
    assert checked.code == 1, checked.summary()
    browser.open(tmp_path / "out/index.html")
    assert browser.visible_texts(".plays h3") == ["validator/pay/garbage", "validator/subnet/new-hotkey"]
    passing, failing = browser.visible_texts(".plays > li")
    assert "UIDs 2, 10 garbage in every output · ends at 0%" in passing and "broke" not in passing
    for text in (failing, browser.visible_texts(".cause .chart")[0]):
        assert "UIDs 2, 8 change hands" in text and "chain.validator.new-hotkey broke in round 2" in text


def test_stored_drawings_and_trust_are_merged_and_shown_with_their_text_as_text(browser, user):
    hostile = "</title></svg><script>document.title='pwned'</script>\x1b"
    shutil.copytree(ROOT / "harness/tests/data/format-1/report", user.folder / "old")
    shutil.copytree(user.folder / "old", user.folder / "new")
    groups = [
        {"miners": "UID 2", "conduct": hostile, "shares": [[0.5, 1.0]], "last": [1.0, 1.0]},
        {"miners": "UID 3", "conduct": "refuses", "shares": [[0.5, 0.0]], "last": [0.0, 0.0]},
    ]
    marks = [{"at": 50.0, "what": hostile}]
    play = {
        "case": hostile,
        "seconds": 100.0,
        "sets": 2,
        "times": [0.0, 50.0],
        "groups": groups,
        "marks": marks,
    }
    consensus = {
        "case": "validator/pay/copies",
        "validators": [{"name": "copy 1", "trust": 0.99}, {"name": "copy 2", "trust": 0.71}],
        "parted_on": [{"uid": 5, "conduct": "honest", "shares": [0.31, 0.14]}],
    }
    report = user.json("new/report.json")
    report["implementations"][0] |= {"plays": [play], "consensus": [consensus]}
    user.write("new/report.json", json.dumps(report))

    terminal = user.run("report", "combine", "old", "new", "--out", "both", code=1)
    assert "validator trust: copy 1 0.99, copy 2 0.71; they part on UID 5 (honest): 31%, 14%\n" in terminal
    [kept] = user.json("both/report.json")["implementations"]
    assert (kept["plays"], kept["consensus"]) == ([play], [consensus])
    assert "1 unchanged" in user.run("report", "diff", "new", "old")

    colours = set()
    for scheme in ("light", "dark"):
        browser.open(user.folder / "both/index.html", 360, scheme)
        assert browser.one("html").get_property("scrollWidth") <= 360
        lines = browser.all(".chart > svg .line")
        colours |= {line.value_of_css_property("stroke") for line in lines}
    assert len(colours) == 4
    assert len({line.value_of_css_property("stroke-dasharray") for line in lines}) == 2
    assert len(browser.all("script")) == 1 and "\x1b" not in user.read("both/index.html")
    assert browser.visible_texts(".plays")[0].count(hostile[:-1]) >= 3
    assert browser.visible_texts(".consensus td") == ["0.99", "0.71", "31%", "14%"]
    # Both lines start halfway up, and part halfway across.
    top, bottom, mark = (each.rect for each in [*lines, browser.one(".chart .event")])
    assert top["height"] == pytest.approx(bottom["height"], abs=1) and top["y"] < bottom["y"]
    assert mark["x"] == pytest.approx(top["x"] + top["width"] / 2, abs=2)
