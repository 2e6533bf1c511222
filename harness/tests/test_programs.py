"""How a program is run: what it is given, what it can reach, and that nothing of it is left behind.

Most of these programs look around and exit, so each run ends with no verdict and shows their output.
"""

import http.server
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import programs
import pytest
from binary import PATIENCE_SECONDS, SYNAPTEST

FETCH = """
import sys, urllib.request
for url in sys.argv[1:]:
    try:
        with urllib.request.urlopen(url) as reply:
            print(url, "gave", reply.status, reply.headers["content-type"], reply.read().decode().strip())
    except OSError as error:
        print(url, "failed", getattr(error, "code", ""))
"""
STUBS = """format = 1

[[stub]]
url = "https://prices.example/v1/*"
body = '{"tao": 400}'

[[stub]]
url = "http://tasks.example:8000/next"
status = 202
body-file = "task.txt"
"""


def run(user, command, *arguments, **environment):
    return user.run("check", "--run-validator", command, *arguments, code=2, **environment)


def fetch(user, urls, *arguments):
    user.write("fetch.py", FETCH)
    return run(user, shlex.join([sys.executable, "fetch.py", *urls]), *arguments)


@pytest.fixture
def service():
    """The port of a server on this machine's loopback."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "text/plain")
            self.end_headers()
            self.wfile.write(b"the real service")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


def test_a_program_gets_flags_variables_and_a_fresh_home_with_a_wallet(user):
    look = """import json, os, pathlib, sys
wallet = pathlib.Path(os.environ["SYNAPTEST_WALLET_PATH"], os.environ["SYNAPTEST_WALLET_NAME"])
hotkey = json.loads((wallet / "hotkeys" / os.environ["SYNAPTEST_WALLET_HOTKEY"]).read_text())
json.dump([sys.argv[1:], dict(os.environ), hotkey["ss58Address"]], open("seen/all.json", "w"))
"""
    user.write("look.py", look)
    (user.folder / "a b").mkdir()
    (user.folder / "seen").mkdir()
    run(
        user,
        f"{sys.executable} look.py {{flags}}",
        "--netuid",
        "77",
        "--writable",
        "seen",
        MINE="kept",
        TMPDIR=str(user.folder / "a b"),
    )
    words, environment, address = user.json("seen/all.json")
    assert dict(zip(words[::2], words[1::2], strict=True)) == {
        "--netuid": "77",
        "--subtensor.network": environment["SYNAPTEST_CHAIN"],
        "--subtensor.chain_endpoint": environment["SYNAPTEST_CHAIN"],
        "--wallet.path": environment["HOME"] + "/.bittensor/wallets",
        "--wallet.name": environment["SYNAPTEST_WALLET_NAME"],
        "--wallet.hotkey": environment["SYNAPTEST_WALLET_HOTKEY"],
        "--axon.port": environment["SYNAPTEST_AXON_PORT"],
    }
    assert environment["SYNAPTEST_CHAIN"].startswith("ws://127.0.0.1:") and environment["MINE"] == "kept"
    assert address == "5GrwvaEF5zXb26Fz9rcQpDWS57CtERHpNehXCPcNoHGKutQY"
    assert environment["HOME"] != os.environ["HOME"] and os.listdir(user.folder / "a b") == []


def test_a_program_has_loopback_alone_and_not_this_machines(user, service):
    assert "['lo']" in run(
        user, f"{sys.executable} -c 'import socket; print([n for _, n in socket.if_nameindex()])'"
    )
    assert f":{service}/ failed" in fetch(user, [f"http://localhost:{service}/"])


def test_a_program_can_learn_its_own_address_and_other_addresses_lead_nowhere(user):
    look = """import socket
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.connect(("198.51.100.1", 80))
print("I am", udp.getsockname()[0], flush=True)
assert [name for _, name in socket.if_nameindex()] == ["lo"]
socket.create_connection(("198.51.100.1", 80))
"""
    user.write("look.py", look)
    output = run(user, f"{sys.executable} look.py")
    assert "I am 11.0.0.1" in output and "ConnectionRefusedError" in output and "stub that" in output


def test_a_named_host_is_let_through(user, service):
    output = fetch(user, [f"http://localhost:{service}/"], "--allow-host", f"localhost:{service}")
    assert "gave 200 text/plain the real service" in output


@pytest.mark.parametrize("isolation", [[], ["--no-isolation"]])
def test_stubs_and_the_address_look_up_are_answered_and_other_hosts_are_named(user, isolation):
    user.write("synaptest.toml", STUBS)
    user.write("task.txt", "sort these")
    stubbed = [
        "https://prices.example/v1/now?unit=usd",
        "http://tasks.example:8000/next",
        "https://prices.example/v2",
    ]
    output = fetch(user, [*stubbed, "https://checkip.amazonaws.com", "https://other.example"], *isolation)
    for line in [
        'usd gave 200 application/json {"tao": 400}',
        "/next gave 202 text/plain sort these",
        "/v2 failed 404",
        ".com gave 200 text/plain " + ("192.0.2.1" if isolation else "11.0.0.1"),
        "other.example failed",
        "Likely cause: it needs other.example.",
    ]:
        assert line in output, output


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('[[stub]]\nurl = "prices.example"', "synaptest.toml:2:1: in this stub, expected a URL"),
        ('allow-host = ["https://a.example"]', "synaptest.toml:2:15: expected a host's name"),
        ('[[target]]\nrun-miner = "true"', "a miner that runs alone needs protocol"),
    ],
)
def test_a_mistake_in_the_settings_is_located(user, line, problem):
    user.write("synaptest.toml", f"format = 1\n{line}\n")
    assert problem in user.run("check", code=2)


def test_a_program_that_will_not_start_gets_its_log_and_the_likely_cause(user):
    output = run(user, f"{sys.executable} -c 'import no_such_subnet' {{flags}}")
    assert "exited with status 1 before it asked any miner" in output
    assert "cannot import `no_such_subnet`" in output and "Traceback" in output
    output = run(user, "echo waiting; sleep 100 # {flags}", "--program-timeout", "1", "--real-time")
    assert "did not ask any miner in 1 s" in output and "waiting" in output
    output = run(user, "echo waiting; sleep infinity # {flags}")
    assert "did not ask any miner in 50 hours" in output and "waiting" in output


def test_a_run_that_never_starts_leaves_the_whole_log_without_its_keys(user):
    command = "seq 5000; echo $MY_API_KEY; printf 'no line end'"
    run(user, command, "--out", "out", MY_API_KEY="sk-made-up-0123456789")
    log = user.read("out/logs/validator.log")
    assert "\n1\n2\n" in log and "5000\n" in log and log.endswith("no line end") and "made-up" not in log
    assert user.json("out/report.json")["verdict"] == "no verdict"


def test_where_there_is_no_namespace_nothing_runs_unless_the_user_opts_in(user):
    assert shutil.which("unshare"), "this test needs util-linux's unshare"
    # The limit is that of the namespace that `unshare` makes, and ends with it.
    check = "synaptest check --run-validator 'touch ran'"
    limited = "unshare -Ur sh -c " + shlex.quote(
        f"echo 0 > /proc/sys/user/max_net_namespaces; {check} $OPT_IN"
    )
    refusal = user.shell(limited, code=2)
    assert "--no-isolation" in refusal and "\\n" not in refusal and not (user.folder / "ran").exists()
    assert refusal.splitlines()[-1].strip(" $") == "sudo sysctl user.max_net_namespaces=16384"
    assert "warning: programs run with no sandbox" in user.shell(limited, code=2, OPT_IN="--no-isolation")
    assert (user.folder / "ran").exists()


def running(marker):
    def command_line(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    return [
        process.name for process in Path("/proc").glob("[0-9]*") if marker.encode() in command_line(process)
    ]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("isolation", [[], ["--no-isolation"]])
@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT])
def test_nothing_is_left_running_not_even_a_daemon(tmp_path, isolation, end):
    marker = str(uuid.uuid4())
    stubborn = f"sh -c 'trap \"\" INT TERM HUP; touch $0; while sleep 1; do :; done; : {marker}'"
    command = f"(setsid {stubborn} daemon &); {stubborn} program"
    arguments = [SYNAPTEST, "check", "--run-validator", command, "--writable", ".", "--real-time", *isolation]
    with subprocess.Popen(arguments, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}) as checking:
        wait_until(lambda: (tmp_path / "daemon").exists() and (tmp_path / "program").exists())
        assert len(running(marker)) >= 3
        checking.send_signal(end)
    wait_until(lambda: not running(marker))


PLAIN_MINER = """
import http.server, json, os, socket
try:
    socket.gethostbyname("only-the-miners.example")
except OSError:
    pass

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        synapse = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = json.dumps(synapse | {"ordered": sorted(synapse["numbers"])}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("bt_header_axon_status_code", "200")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

http.server.HTTPServer(("127.0.0.1", int(os.environ["SYNAPTEST_AXON_PORT"])), Handler).serve_forever(None)
"""


def beside_a_broken_validator(user, *arguments, code):
    user.write("miner.py", PLAIN_MINER)
    miner, validator = f"{sys.executable} miner.py", f"{sys.executable} -c '{{}}[7]' {{flags}}"
    both = ["--run-validator", validator, "--run-miner", miner]
    return user.run("check", *both, "--out", "out", *arguments, code=code), user.json("out/report.json")


def test_a_miner_is_judged_though_its_validator_will_not_start(user):
    user.write("example.json", '{"name": "Sort", "numbers": [2, 1], "ordered": null}')
    only = ["--only", "miner/any/valid-example"]
    output, report = beside_a_broken_validator(user, "--example", "example.json", *only, code=2)
    assert "the miner is probed on `Sort`" in output and "the check has 1 case, and will take" in output
    assert report["implementations"][0]["passed"] + report["implementations"][0]["warned"] == 1
    assert "It had not reached the chain. Its last error was `KeyError: 7`" in report["error"]
    assert "only-the-miners" not in report["error"] and "Likely cause" not in report["error"]
    assert "KeyError: 7" in output and "KeyError: 7" in user.read("out/logs/validator.log")


def test_with_no_route_a_miner_is_judged_on_the_chain_and_the_rest_is_left(user):
    output, report = beside_a_broken_validator(user, code=1)
    assert [finding["rule"] for finding in report["findings"]] == ["wire.miner.axon"]
    (both,) = report["implementations"]
    assert len(both["unjudged_reasons"]) == 2 and "give one with --example" in output
    assert f"the check has {1 + both['unjudged']} cases" in output


def test_both_programs_are_explained_when_neither_starts(user):
    output = run(user, f"{sys.executable} -c 'import its_own'", "--run-miner", "no-such-miner")
    assert "cannot import `its_own`" in output and "no command `no-such-miner`" in output


def test_an_error_that_a_program_outlives_is_shown(user):
    source = """import traceback
try:
    {}["price"]
except KeyError:
    traceback.print_exc()
print("alive\\n" * 100)
"""
    user.write("lives.py", source)
    output = run(user, f"{sys.executable} lives.py {{flags}}")
    assert "Its last error was `KeyError: 'price'` at lives.py:3" in output and "Traceback" in output


def check_the_subnet(tmp_path, edits, *arguments):
    return programs.run("check", tmp_path, *programs.neurons(tmp_path, edits), *arguments)


@pytest.mark.slow
def test_a_check_opens_with_an_account_of_the_validator(tmp_path):
    done = check_the_subnet(tmp_path, [], "--only", "validator/subnet/join")
    told = [
        "has started",
        "read the metagraph",
        "asks all its miners for `SortNumbers`",
        "sets weights",
        "will take",
    ]
    places = [done.output.index(words) for words in told]
    assert done.code == 0 and places == sorted(places), done.output


@pytest.mark.slow
def test_a_validator_that_needs_more_miners_is_told_so_and_its_miner_is_judged(tmp_path):
    edit = ["validator.py", "uids = self.choose_miners()", "uids = [self.choose_miners()[29]]"]
    done = check_the_subnet(tmp_path, [edit], "--only", "miner/chain/serves-axon")
    assert done.code == 2 and done.report["implementations"][0]["passed"] == 1, done.output
    assert "It had read the metagraph" in done.output and "`[subnet]`" in done.output


@pytest.mark.slow
def test_a_miner_that_fails_the_validators_requests_is_quoted(tmp_path):
    edit = ["miner.py", "sorted(synapse.numbers)", "{}['model']"]
    done = check_the_subnet(tmp_path, [edit], "--only", "validator/subnet/join")
    assert done.code == 2 and "no honest reply: the miner answers /SortNumbers with HTTP 500" in done.output
    assert "KeyError" in done.output, done.output
