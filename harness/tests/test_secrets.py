"""No key reaches a report or the terminal, and the printed commands still work. Every key here is made up."""

import base64
import json
import shlex
from urllib.parse import quote

import pytest
from workspace import BITMAPS, printed_commands

KEY = "sk-made/up+0123456789abcdefXYZ"
ADAPTER = """
import json, os, sys
given = os.environ.get("ACME_API_KEY", "") + " ".join(sys.argv)
key = open("expected").read()
assert key in given
for line in sys.stdin:
    request = json.loads(line)
    print("using", key, file=sys.stderr, flush=True)
    answers = [{"crash": f"Denied: {key}"}, {"skip": "." * 185 + key}, {"ok": {"bitmap": "z" * 55 + key}}]
    greeting = {"ok": {"name": "acme", "version": "1", "ops": ["pelion.bitmap"]}}
    answer = greeting if request["op"] == "hello" else answers[request["id"] % 3]
    print(json.dumps({"id": request["id"], **answer}), flush=True)
"""


def everything(user, output):
    files = [path.read_text() for path in (user.folder / "out").rglob("*") if path.is_file()]
    views = [user.run("report", "show", "out", view) for view in ("--markdown", "--annotations", "-v")]
    return "\n".join([output, *files, *views])


@pytest.mark.parametrize(
    ("command", "variable"),
    [
        ("ACME_API_KEY=% python3 a.py", "ACME_API_KEY"),
        ("export ACME_API_KEY='%'; python3 a.py", "ACME_API_KEY"),
        ('env "ACME_API_KEY=%" python3 a.py', "ACME_API_KEY"),
        ("sh -c 'ACME_API_KEY=% python3 a.py'", "ACME_API_KEY"),
        ("python3 a.py --api-key=%", "API_KEY"),
        ("python3 a.py --openai.api_key %", "OPENAI_API_KEY"),
        ("python3 a.py --url 'https://api.example/v1?coin=tao&apikey=%'", "APIKEY"),
        ('python3 a.py "https://api.example/v1?access_token=%&coin=tao"', "ACCESS_TOKEN"),
    ],
)
def test_a_key_in_a_command_is_named_and_the_command_still_works(user, command, variable):
    user.write("a.py", ADAPTER)
    user.write("expected", KEY)
    output = user.run("check", *BITMAPS, "--adapter", command.replace("%", KEY), "--out", "out", code=1)
    repeat = printed_commands(output)[0]
    assert f"${variable}" in repeat.replace("{", "")
    repeated = user.shell(repeat, code=1, **{variable: KEY})
    assert "the fault shows" in repeated
    assert KEY[:8] not in everything(user, output + repeated)


def said(user, text, command="", **environment):
    """All that a run shows of an adapter that prints this and dies."""
    user.write("said", text)
    adapter = f"{command} cat said >&2"
    return everything(user, user.run("check", "--adapter", adapter, "--out", "out", code=2, **environment))


def test_a_known_key_is_found_however_it_is_spelt(user):
    key = 'p@ss/"word"+0123456789'
    spellings = [key, quote(key), quote(key, safe=""), json.dumps(key)[1:-1], key.encode().hex()]
    spellings += [base64.b64encode(f"{'u' * n}{key}".encode()).decode()[8:-4] for n in range(3)]
    lines = [*spellings[:5], *(base64.b64encode(f"{'u' * n}{key}".encode()).decode() for n in range(3))]
    shown = said(user, "\n".join([*lines, f"{key[:12]}...{key[-8:]}"]), DB_PASSWORD=key)
    assert "${DB_PASSWORD}" in shown
    assert [each for each in [*spellings, key[:12], key[-8:]] if each in shown] == []


def test_the_cut_of_a_long_log_leaves_no_half_of_a_key(user):
    assert KEY[-10:] not in said(user, KEY + "." * (8 * 1024 - 12), HF_TOKEN=KEY)


def test_keys_of_urls_headers_and_env_files_are_masked(user):
    user.write(".env", "WANDB_API_KEY='madeup0005'\nMNEMONIC = seven madeup words # old\n")
    text = """Max retries exceeded with url: /v1/price?coin=tao&apikey=madeup0001 (Caused by
        postgres://app:madeup0002@db.example/scores {'Authorization': 'Bearer madeup0003madeup0003'}
        bad password madeup0004, bad key madeup0005, bad phrase seven madeup words"""
    shown = said(user, text, REDIS_URL="redis://:madeup0004@cache.example")
    assert "madeup" not in shown
    assert "/v1/price?coin=tao&apikey=*** (Caused" in shown and "app:***@db.example/scores" in shown


def test_harmless_values_survive(user):
    hotkey = "5GrwvaEF5zXb26Fz9rcQpDWS57CtERHpNehXCPcNoHGKutQY"
    settings = (
        f"PYTHONPATH=. WANDB_MODE=offline NETUID=123 OWNER_KEY={hotkey} HOTKEY=miner-one MAX_TOKENS=128000 "
        "SEED=20260101 KEY_FILE=secrets/key TOKENIZERS_PARALLELISM=false API_KEY=$OTHER"
    )
    source = 'get(f"https://api.example/?key={key}&page=100000", key=operator.neg)'
    shown = said(user, f"{settings}\n{source}", settings)
    assert f"`{settings[:200]}" in shown
    assert f"| {settings}\n" in shown and source in shown


def test_a_findings_own_input_survives(user):
    url = "https://reader:madeup0001@news.example/?token=madeup0002"
    vector = {"id": "a", "op": "pelion.bitmap", "why": "", "source": "", "pinned": True}
    vector |= {"input": {"netuids": [1]}, "expect": {"ok": {"bitmap": url}}}
    user.write("vectors.json", json.dumps({"format": 1, "about": "", "vectors": [vector]}))
    user.write("a.py", ADAPTER.replace('answers[request["id"] % 3]', f'{{"ok": {{"bitmap": "{url} "}}}}'))
    user.write("expected", "a.py")
    user.run("check", "--vectors", "vectors.json", "--adapter", "python3 a.py", "--out", "out", code=1)
    finding = user.json("out/" + user.json("out/report.json")["findings"][0]["file"])
    assert (finding["expected"]["ok"], finding["actual"]["ok"]) == ({"bitmap": url}, {"bitmap": url + " "})


@pytest.mark.slow
def test_a_certificate_names_the_variable_and_verifies(user):
    adapter = ("--adapter", f"ACME_API_KEY={shlex.quote(KEY)} synaptest adapter")
    output = user.run("certify", *adapter, "--profile", "pelion/offline", "--out", "out")
    assert "$ACME_API_KEY" in user.json("out/certificate.json")["command"]
    assert KEY[:8] not in everything(user, output + user.run("verify", "out", *adapter))
