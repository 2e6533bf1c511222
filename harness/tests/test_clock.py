"""The virtual clock: every way to wait agrees with it, and it never leaps too early."""

import http.server
import json
import shutil
import socket
import subprocess
import sys
import threading
import time

import pytest
import waits
from binary import ROOT, synaptest
from planting import require
from programs import neurons, run

PRICES = """format = 1

[[stub]]
url = "https://prices.example/v1/*"
run = "{} price.py"
"""
# What quicknet published for its first round.
FIRST_SIGNATURE = (
    "b55e7cb2d5c613ee0b2e28d6750aabbb78c39dcc96bd9d38c2c2e12198df95571de8e8e402a0cc48871c7089a2b3af4b"
)
# Go's linker marks its programs so. This stands in for one, since the tests need no Go.
GO_NOTE = r"""#[used] #[link_section = ".note.go.buildid"]
static NOTE: [u8; 20] = *b"\x04\0\0\0\x04\0\0\0\x04\0\0\0Go\0\0abcd";
"""


def printed(user, source, *arguments):
    """The output of a run on a program that never asks a miner."""
    user.write("program.py", source)
    return user.run("check", "--run-validator", f"{sys.executable} program.py", *arguments, code=2)


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    assert shutil.which("node"), "this test needs Node.js"
    folder = tmp_path_factory.mktemp("waits")
    command = f"cd $HOME && {sys.executable} {waits.__file__} {folder}/taken.json"
    done = synaptest("check", "--run-validator", command, "--writable", folder)
    assert (folder / "taken.json").exists(), done.stderr
    return json.loads((folder / "taken.json").read_text())


@pytest.mark.xdist_group("waits")
@pytest.mark.parametrize("way", waits.WAYS)
def test_each_way_to_wait_takes_its_time_on_every_clock(taken, way):
    # A thread that polls is woken once a second, and one clock counts whole seconds.
    assert taken[way] == pytest.approx(dict.fromkeys(taken[way], waits.SECONDS), abs=1.1)


def test_work_takes_no_time_so_nothing_times_out(user):
    source = """import http.client, http.server, os, subprocess, threading, time
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_GET(self):
        with open("state", "w") as file:
            os.fsync(file.fileno())
        subprocess.run("true")
        self.send_response(200)
        self.send_header("content-length", "2")
        self.end_headers()
        self.wfile.write(b"ok")
    def log_message(self, *_): pass
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
if os.fork() == 0:
    server.serve_forever(3600)
client = http.client.HTTPConnection(*server.server_address, timeout=0.01)
for _ in range(500):
    client.request("GET", "/")
    assert client.getresponse().read() == b"ok"
    time.sleep(1)
print("all were answered")
"""
    assert "all were answered" in printed(user, source)


def test_the_clock_does_not_leap_as_a_child_ends(user):
    source = """import os, time
began = time.monotonic()
for _ in range(2000):
    os.waitpid(os.fork() or os._exit(0), 0)
print("there was no leap:", time.monotonic() - began < 100)
"""
    assert "there was no leap: True" in printed(user, source)


def test_a_wait_that_goes_round_our_library_holds_the_clock_to_real_speed(user):
    source = """import ctypes, platform, struct, threading, time
def sleep():
    nanosleep = 35 if platform.machine() == "x86_64" else 101
    ctypes.CDLL(None).syscall(nanosleep, struct.pack("ll", 0, 300_000_000), None)
thread = threading.Thread(target=sleep)
thread.start()
thread.join(600)
print("it ended in time:", not thread.is_alive())
"""
    assert "it ended in time: True" in printed(user, source)


def test_an_allowed_host_holds_the_clock_to_real_speed(user):
    class Slow(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(0.5)
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"localhost:{server.server_port}"
        source = f"from urllib.request import *\nprint('gave', urlopen('http://{host}', timeout=600).status)"
        assert "gave 204" in printed(user, source, "--allow-host", host)
        server.shutdown()


def test_a_thread_that_spins_does_not_stop_the_clock(user):
    source = """import threading, time
def spin():
    while True: pass
threading.Thread(target=spin, daemon=True).start()
time.sleep(0.1)
print("woke up")
"""
    assert "woke up" in printed(user, source)


def test_random_numbers_repeat_unless_the_time_is_real_or_a_host_can_be_reached(user):
    def drawn(*arguments):
        source = (
            "import random, secrets, uuid\nprint('drew', random.random(), secrets.token_hex(4), hash('a'))"
        )
        return next(line for line in printed(user, source, *arguments).splitlines() if "drew" in line)

    assert drawn() == drawn()
    assert drawn("--real-time") != drawn("--real-time")
    assert drawn("--allow-host", "localhost:9") != drawn("--allow-host", "localhost:9")


@pytest.mark.parametrize(
    ("arguments", "seconds"), [([], 7200), (["--real-time"], 0), (["--no-isolation"], 0)]
)
def test_a_computed_stub_reads_the_request_and_shares_the_programs_clock(user, arguments, seconds):
    user.write("synaptest.toml", PRICES.format(sys.executable))
    user.write("price.py", "import json, sys, time\nprint(json.dumps([json.load(sys.stdin), time.time()]))")
    source = f"""import json, time, urllib.request
time.sleep({seconds})
before = time.time()
with urllib.request.urlopen("https://prices.example/v1/now?unit=a%20b", data=b"hello") as reply:
    request, then = json.load(reply)
is_now = before < then + 0.01 < time.time() + 0.02
print(reply.headers["content-type"], *(request[key] for key in ["method", "path", "query", "body"]), is_now)
"""
    assert "application/json POST /v1/now {'unit': 'a b'} hello True" in printed(user, source, *arguments)


def test_a_stub_that_fails_is_named_and_writes_nothing(user):
    user.write("synaptest.toml", PRICES.format(sys.executable))
    user.write("price.py", "open('left-behind', 'w')\nraise KeyError('unit')")
    output = printed(user, "import urllib.request\nurllib.request.urlopen('https://prices.example/v1/now')")
    assert "price.py` failed" in output and "KeyError: 'unit'" in output
    assert not (user.folder / "left-behind").exists()


def test_a_program_that_empties_its_page_does_not_end_synaptest(user):
    source = "import os\nprint('emptying it', flush=True)\nos.truncate('/.sandbox/clock/page', 0)"
    assert "emptying it" in printed(user, source)


@pytest.mark.parametrize("environment", ["main", pytest.param("sdk9", marks=pytest.mark.slow), "sdk11"])
def test_the_chain_reveals_what_the_sdk_timelocks(user, environment):
    user.write("synaptest.toml", "format = 1\n[subnet]\ncommit-reveal = true\n")
    user.write("program.py", (ROOT / "harness/tests/peers/sdk_timelock_client.py").read_text())
    python = require(ROOT / ".venv" / environment / "bin/python")
    output = user.run("check", "--run-validator", f"{python} program.py {{flags}}", code=2)
    assert "weights [0.25, 0.75]" in output
    assert environment == "sdk11" or "a secret on time: True" in output


@pytest.mark.parametrize("may_reach_a_host", [False, True])
def test_only_a_program_that_may_reach_a_host_keeps_the_real_beacons_key(user, may_reach_a_host):
    source = f"""import bittensor_core as sdk
sealed, _ = sdk.encrypt_at_round(b"text", 1)
try:
    opens = bytes(sdk.decrypt_with_signature(sealed, "{FIRST_SIGNATURE}")) == b"text"
except ValueError:
    opens = False
print("the real beacon opens it:", opens)
"""
    user.write("program.py", source)
    python = require(ROOT / ".venv/sdk11/bin/python")
    with socket.create_server(("127.0.0.1", 0)) as host:
        flags = ["--allow-host", f"localhost:{host.getsockname()[1]}"] if may_reach_a_host else []
        output = user.run("check", "--run-validator", f"{python} program.py", *flags, code=2)
    assert f"the real beacon opens it: {may_reach_a_host}" in output


@pytest.mark.parametrize(
    ("note", "flags"), [("", ["-Ctarget-feature=+crt-static"]), (GO_NOTE, [])], ids=["static", "go"]
)
def test_a_program_that_cannot_be_put_on_the_clock_runs_in_real_time_and_is_told_so(tmp_path, note, flags):
    source = 'fn main() { std::net::TcpListener::bind("127.0.0.1:0").unwrap().accept().unwrap(); }'
    build = ["rustc", "-", *flags, "-o", tmp_path / "sidecar"]
    subprocess.run(build, input=note + source, text=True, check=True)
    programs = neurons(tmp_path)
    programs[1] = f"{tmp_path / 'sidecar'} & {programs[1]}"
    checked = run("check", tmp_path, *programs, "--only", "validator/subnet/join")
    assert checked.code == 0 and "ran in real time, since `sidecar`" in checked.output, checked.summary()
