"""Stubs beside a host that is let through. The real service is a server on loopback."""

import http.server
import shlex
import ssl
import sys
import threading
from contextlib import contextmanager

import pytest
from binary import ROOT
from websockets.sync.server import serve

CLIENT = """
import os, sys, requests
session = requests.Session()
# Without a network of its own, a program finds stubs through the proxy, which loopback would bypass.
for name in ("no_proxy", "NO_PROXY"):
    os.environ.pop(name)
for path in sys.argv[2:]:
    reply = session.post(sys.argv[1] + path, data="sent")
    print(path, "gave", reply.status_code, reply.text.strip())
"""
ECHO = """
import sys
from websockets.sync.client import connect
with connect(sys.argv[1]) as socket:
    socket.send("there and back")
    print("heard", socket.recv())
"""


class Service(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(201)
        self.end_headers()
        self.wfile.write(b"real " + self.path.encode() + b" " + body)


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.socket.getsockname()[1]
        finally:
            server.shutdown()


def service(user, scheme):
    server = http.server.HTTPServer(("127.0.0.1", 0), Service)
    if scheme == "https":
        user.shell(
            "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out real.pem -subj /CN=localhost"
            " -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE"
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(user.folder / "real.pem", user.folder / "key.pem")
        server.socket = context.wrap_socket(server.socket, server_side=True)
    return serving(server)


def stub(user, url):
    user.write("synaptest.toml", f'format = 1\n[[stub]]\nurl = "{url}"\nbody = "canned"\n')


def run(user, source, words, *flags, **environment):
    user.write("client.py", source)
    command = shlex.join([sys.executable, "client.py", *words])
    return user.run("check", "--run-validator", command, *flags, code=2, **environment)


@pytest.mark.parametrize("isolation", [[], ["--no-isolation"]])
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_what_no_stub_answers_goes_to_an_allowed_host(user, scheme, isolation):
    with service(user, scheme) as port:
        site = f"{scheme}://localhost:{port}"
        stub(user, f"{site}/v1/*/price")
        words = [site, "/v1/tao/price", "/v1/tao?day=1", "/v1/eth/price"]
        flags = ["--allow-host", f"localhost:{port}", *isolation]
        allowed = run(user, CLIENT, words, *flags, SSL_CERT_FILE=str(user.folder / "real.pem"))
        not_allowed = run(user, CLIENT, words, *isolation)
    assert "/v1/tao?day=1 gave 201 real /v1/tao?day=1 sent" in allowed, allowed
    assert "/v1/tao?day=1 gave 404 no stub" in not_allowed, not_allowed
    assert allowed.count("/price gave 200 canned") == not_allowed.count("/price gave 200 canned") == 2


def test_the_real_host_still_has_to_show_a_trusted_certificate(user):
    with service(user, "https") as port:
        stub(user, f"https://localhost:{port}/price")
        output = run(user, CLIENT, [f"https://localhost:{port}", "/key"], f"--allow-host=localhost:{port}")
    assert "/key gave 502 synaptest could not reach localhost: invalid peer certificate" in output, output


def test_a_websocket_is_let_through_beside_a_stub(user):
    with serving(serve(lambda socket: socket.send(socket.recv()), "127.0.0.1", 0)) as port:
        stub(user, f"http://localhost:{port}/price")
        output = run(user, ECHO, [f"ws://localhost:{port}/feed"], f"--allow-host=localhost:{port}")
    assert "heard there and back" in output, output


def test_clients_with_a_variable_of_their_own_are_told_to_trust_the_stubs(user):
    names = ["HTTPLIB2_CA_CERTS", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "AWS_CA_BUNDLE"]
    source = "import os, sys; print([os.environ[it] == os.environ['SSL_CERT_FILE'] for it in sys.argv[1:]])"
    assert "[True, True, True]" in run(user, source, names, AWS_CA_BUNDLE="elsewhere.pem")


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        ("https://a.example/price?unit=usd", "has a query or a fragment"),
        ("https://a.example/price#usd", "has a query or a fragment"),
        ("https://*.example/price", "only in the URL's path"),
        ("https://a.example:80800/price", "from 1 to 65535"),
        ("https://a.example/café", "only ASCII"),
    ],
)
def test_a_url_that_would_not_match_as_it_is_written_is_refused(user, url, problem):
    stub(user, url)
    output = user.run("check", code=2)
    assert "synaptest.toml:2:1: in this stub" in output and problem in output, output


def test_clients_with_a_bundle_of_their_own_trust_the_stubs(user):
    source = """
import certifi, requests, ssl, sys, urllib.request
session = requests.Session()
session.trust_env = False
context = ssl.create_default_context(cafile=certifi.where())
print(session.get(sys.argv[1]).text, urllib.request.urlopen(sys.argv[1], context=context).read())
print("as text", certifi.contents() == open(ssl.get_default_verify_paths().cafile).read())
"""
    stub(user, "https://prices.example/tao")
    output = run(user, source, ["https://prices.example/tao"])
    assert "canned b'canned'" in output and "as text True" in output, output


def test_the_public_chains_lead_to_the_programs_own(user):
    source = """
import json, os, socket, sys
from websockets.sync.client import connect
def genesis(url):
    with connect(url) as chain:
        chain.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "chain_getBlockHash", "params": [0]}))
        return json.loads(chain.recv())["result"]
print([genesis(url) == genesis(os.environ["SYNAPTEST_CHAIN"]) for url in sys.argv[1:]])
print("own name", socket.gethostbyname(socket.gethostname()))
"""
    urls = [
        "wss://entrypoint-finney.opentensor.ai:443",
        "wss://test.finney.opentensor.ai",
        "ws://localhost:9944",
    ]
    output = run(user, source, urls, "--allow-host=test.finney.opentensor.ai")
    assert "[True, True, True]" in output and "own name 127.0.0.1" in output, output
    assert "is not let through" in output and "real chain" not in output, output


@pytest.mark.slow
@pytest.mark.parametrize("environment", ["sdk9", "sdk10.4", "main", "sdk11"])
def test_each_sdk_finds_the_mock_chain_by_its_names(user, environment):
    source = """
import asyncio, bittensor as bt
async def block(name):
    async with (bt.AsyncSubtensor if hasattr(bt, "Dendrite") else bt.Subtensor)(name) as chain:
        return await (chain.get_current_block() if hasattr(bt, "Dendrite") else chain.block())
for name in ("finney", "test", "archive", "local"):
    print(name, "is there", asyncio.run(block(name)) > 0 and bt.Subtensor(name).block > 0)
"""
    user.write("client.py", source)
    command = shlex.join([str(ROOT / ".venv" / environment / "bin/python"), "client.py"])
    output = user.run("check", "--run-validator", command, code=2)
    assert output.count("is there True") == 4, output


def test_wandb_and_the_model_hub_are_offline_unless_the_user_says_otherwise(user):
    def modes(**environment):
        command = 'echo "modes: $WANDB_MODE $WANDB_ERROR_REPORTING ${HF_HUB_OFFLINE:-0}"'
        unset = dict.fromkeys(["WANDB_MODE", "WANDB_ERROR_REPORTING", "HF_HUB_OFFLINE"], "")
        return user.run("check", "--run-validator", command, code=2, **unset | environment)

    assert "modes: offline false 1" in modes()
    stub(user, "https://huggingface.co/api/*")
    assert "modes: online false 0" in modes(WANDB_MODE="online")
