"""SDK 11's own btauth/1 on loopback.

python sdk11_peer.py serve             a C-SWON miner behind its verifier, until its input ends
python sdk11_peer.py ask PORT HOTKEY   a request from its signer, the same again, then an altered one
"""

import json
import sys
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bittensor import http_auth, sp_core

ALICE_SEED = "e5be9a5092b81bca64be81d212e7f2f9eba183bb7a90954f7b76361f6edb5c0a"
BOB = "5FHneW46xGXgs5mUiveU4sbTyGBzmstUspZC92UhjJM694ty"
PATH = "/WorkflowSynapse"
OUTPUTS = {
    "miner_uid": 1,
    "scoring_version": "1.0.0",
    "workflow_plan": {"nodes": [{"id": "a", "subnet": "sn1", "action": "generate"}], "edges": []},
    "total_estimated_cost": 0.001,
    "total_estimated_latency": 0.5,
    "confidence": 0.5,
    "reasoning": "One step.",
}


class Miner(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            http_auth.verify(self.headers, body, method="POST", path=self.path, self_hotkey_ss58=BOB)
            synapse = json.loads(body)
            if self.path != PATH or not isinstance(synapse["task_id"], str):
                raise ValueError("not a task")
            status, reply = 200, synapse | OUTPUTS
        except (http_auth.AuthError, ValueError, TypeError, KeyError, RecursionError) as error:
            status, reply = 400, {"message": type(error).__name__}
        encoded = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Miner)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(json.dumps({"url": f"http://127.0.0.1:{server.server_port}"}), flush=True)
    sys.stdin.read()


def ask(port, hotkey):
    def post(headers, body):
        connection = HTTPConnection("127.0.0.1", int(port))
        connection.request("POST", PATH, body, headers | {"content-type": "application/json"})
        return connection.getresponse().status

    statuses = []
    for scheme in (sp_core.CRYPTO_SR25519, sp_core.CRYPTO_ED25519):
        key, body = sp_core.Keypair.create_from_seed(bytes.fromhex(ALICE_SEED), scheme), b'{"task_id":"t"}'
        first, second = (
            http_auth.sign(key, method="POST", path=PATH, body=body, receiver_ss58=hotkey) for _ in range(2)
        )
        statuses.append([post(first, body), post(first, body), post(second, body + b" ")])
    print(json.dumps(statuses))


if __name__ == "__main__":
    {"serve": serve, "ask": ask}[sys.argv[1]](*sys.argv[2:])
