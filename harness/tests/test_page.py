"""index.html, driven in headless Chromium over its debugging pipe."""

import fcntl
import json
import os
import shutil
import signal

import pytest
from workspace import BITMAPS, Workspace, flawed

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --remote-debugging-pipe"""
VISIBLE_RULES = (
    "[...document.querySelectorAll('th code')].filter(it => it.checkVisibility()).map(it => it.innerText)"
)


class Browser:
    def __init__(self, profile):
        program = shutil.which("chromium") or shutil.which("google-chrome")
        assert program, "these tests need Chromium: install it, as .ci/run does"
        flags = FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        # Chromium wants its ends as descriptors 3 and 4, so they must first be out of the way of those.
        theirs = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (their_input, their_output)]
        actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(theirs, 3)]
        command = [program, *flags, f"--user-data-dir={profile}"]
        self.pid = os.posix_spawn(program, command, os.environ, file_actions=actions, setsid=True)
        for end in (their_input, their_output, *theirs):
            os.close(end)
        self.output, self.input, self.unread, self.session = our_output, our_input, b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")

    def wait_for(self, key, value):
        while True:
            while b"\0" not in self.unread:
                more = os.read(self.input, 1 << 16)
                assert more, "Chromium ended"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            if (message := json.loads(text)).get(key) == value:
                return message

    def call(self, method, **params):
        os.write(
            self.output,
            json.dumps({"id": 1, "method": method, "params": params} | self.session).encode() + b"\0",
        )
        return self.wait_for("id", 1)["result"]

    def open(self, path, width=1200, scheme="light"):
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Page.navigate", url=f"{path.as_uri()}?{os.urandom(4).hex()}")
        self.wait_for("method", "Page.loadEventFired")

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def close(self):
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.input)
        os.close(self.output)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    user = Workspace(tmp_path_factory.mktemp("page"))
    user.run("check", *BITMAPS, *flawed("narrow", "lenient"), *flawed("hostile"), "--out", "out", code=1)
    return user.folder / "out/index.html"


def test_filters_narrow_the_matrix(browser, page):
    browser.open(page)
    everything = browser.value(VISIBLE_RULES)
    browser.value("document.getElementById('search').focus()")
    browser.call("Input.insertText", text="general.no-hang")
    assert browser.value(VISIBLE_RULES) == ["general.no-hang"]
    browser.value(
        "search.value = ''; result.value = 'fail'; result.dispatchEvent(new Event('input', {bubbles: true}))"
    )
    failing = browser.value(VISIBLE_RULES)
    assert "pelion.bitmap.bits" in failing and "general.no-hang" not in failing
    assert browser.value("shown.textContent") == f"{len(failing)} of {len(everything)} rules"


def test_a_cell_leads_to_its_marked_difference(browser, page):
    browser.open(page)
    marks = "[...document.querySelectorAll('mark')].filter(it => it.checkVisibility()).length"
    assert browser.value(marks) == 0
    browser.value("document.querySelector('td[data-name=acme] a.fail').click()")
    assert browser.value(marks) == 2


def test_hostile_text_is_shown_and_nothing_is_run_or_fetched(browser, page):
    browser.open(page)
    assert browser.value("document.title") == "synaptest: FAILED"
    assert browser.value("document.scripts.length") == 1
    assert "<script>document.title='pwned'</script>" in browser.value("document.body.innerText")
    assert browser.value("document.querySelectorAll('[src], link').length") == 0


def test_it_fits_a_phone_in_light_and_dark(browser, page):
    backgrounds = set()
    for scheme in ("light", "dark"):
        browser.open(page, 360, scheme)
        browser.value("document.querySelectorAll('details').forEach(it => it.open = true)")
        assert browser.value("document.documentElement.scrollWidth") <= 360
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
