"""Services that run beside a program. These programs call one and exit, so no run has a verdict."""

import shlex
import socket
import sys

import pytest

CLOCK = """
import socket, sys, time
time.sleep(0 if sys.argv[2:] else 5)
with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as server:
    while True:
        with server.accept()[0] as client:
            if (asked := client.recv(9)) == b"quit":
                sys.exit("told to quit")
            if asked:
                client.send(str(time.time()).encode())
"""
CLIENT = """
import socket, sys, time
def ask(word):
    with socket.create_connection(("localhost", int(sys.argv[1]))) as service:
        service.send(word.encode())
        return service.recv(99)
for word in sys.argv[2:]:
    print("same time", abs(float(ask(word) or time.sleep(60)) - time.time()) < 60)
    time.sleep(0 if len(sys.argv) == 3 else 7200)
"""


def check(user, service, words=(), *flags, port=6379):
    user.write("clock.py", CLOCK)
    user.write("client.py", CLIENT)
    user.write("synaptest.toml", f"format = 1\n[[service]]\nrun = '''{service}'''\nport = {port}\n")
    command = shlex.join([sys.executable, "client.py", str(port), *words])
    return user.run("check", "--run-validator", command, *flags, code=2)


def clock(port=6379):
    return f"{shlex.quote(sys.executable)} clock.py {port}"


def test_a_program_starts_once_its_service_listens_and_shares_its_time(user):
    output = check(user, clock(), ["now", "now"])
    assert output.count("same time True") == 2, output


def test_a_service_that_ends_is_named_with_its_last_words(user):
    output = check(user, clock(), ["quit"])
    assert "6379` exited with status 1 while it was needed" in output and "told to quit" in output, output


@pytest.mark.parametrize(
    ("service", "problem"),
    [
        ("echo $((6 * 7)); exit 3", "exited with status 3 before it listened on port 6379"),
        ("echo $((6 * 7)); sleep 99 &", "has to stay in the foreground"),
        ("echo $((6 * 7)); sleep 9999", "did not listen on port 6379"),
    ],
)
def test_a_service_that_does_not_start_is_named_with_its_log(user, service, problem):
    output = check(user, service)
    assert problem in output and "| 42" in output, output


def test_without_a_sandbox_a_service_needs_a_free_port_and_ends_with_the_run(user):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is taken" in check(user, clock(port), [], "--no-isolation", port=port)
    assert "same time True" in check(user, clock(port) + " 0", ["now"], "--no-isolation", port=port)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
