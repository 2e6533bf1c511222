"""`inspect`, on documents and on captured exchanges."""

import base64
import hashlib
import json

import pytest
from binary import ROOT
from workspace import flawed


def vector(file, accept):
    vectors = json.loads((ROOT / "vectors" / file).read_bytes())["vectors"]
    return next(each for each in vectors if "ok" in each["expect"] and accept(each))


COMMIT = vector("pelion/recorded-commit.json", lambda each: each["op"] == "pelion.commit")
VERDICT = json.loads(base64.b64decode(COMMIT["input"]["bytes"]))


def test_a_verdict_gets_its_hashes_and_true_cids(user):
    user.write("found", base64.b64decode(COMMIT["input"]["bytes"]))
    output = user.run("inspect", "found")
    digest = COMMIT["expect"]["ok"]["evidence_hash"]
    cid = base64.b32encode(bytes.fromhex("01551220" + digest[2:])).decode().lower().rstrip("=")
    assert "reads as Verdict" in output and digest in output
    assert f"CIDv1 of evidence: b{cid}\n" in output
    assert digest in user.shell("cat found | synaptest inspect -")
    assert "sorted keys" in user.run("inspect", "found", *flawed("sorted"), code=1)


@pytest.mark.parametrize(
    "head", ["", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", "notes\n\nHTTP/2 200\nx: y\n\n"]
)
def test_a_breach_is_placed_in_the_file(user, head):
    text = head + json.dumps(VERDICT | {"confidence": 20001}, indent=2)
    user.write("found", text)
    line, column = next(
        (at, it.index("20001") + 1) for at, it in enumerate(text.split("\n"), 1) if "20001" in it
    )
    assert f"(MUST) in found:{line}:{column}: $.confidence" in user.run("inspect", "found", code=1)


def test_a_markdown_fence_is_not_part_of_the_document(user):
    user.write("found", f"```json\n{json.dumps(VERDICT)}\n```\n")
    assert COMMIT["expect"]["ok"]["evidence_hash"] in user.run("inspect", "found")


def test_a_chunked_body_is_joined(user):
    body = b'{"sources":[]}'
    user.write(
        "found",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n%b\r\na\r\n%b\r\n0\r\n\r\n"
        % (body[:4], body[4:]),
    )
    assert hashlib.sha256(body).hexdigest() in user.run("inspect", "found")


def test_a_request_is_held_to_its_headers(user):
    signed = vector("wire/recorded-sdk10.json", lambda each: each["op"] == "sdk10.verify")["input"]
    hashed = vector(
        "wire/recorded-body-hash.json", lambda each: each["input"]["synapse"] == "WorkflowSynapse"
    )

    def inspect(code, **changes):
        headers = signed["headers"] | {"bt_header_axon_hotkey": signed["self_hotkey"]} | changes
        head = "POST /WorkflowSynapse HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in headers.items())
        user.write("found", (head + "\r\n").encode() + base64.b64decode(hashed["input"]["bytes"]))
        return user.run("inspect", "found", code=code)

    assert "sdk10.verify\n  the reference accepts" in inspect(0)
    tampered = inspect(1, computed_body_hash="0" * 64)
    assert "DOES NOT match" in tampered and "sdk10.verify\n  the reference refuses" in tampered


def test_a_synapse_shows_the_texts_that_its_request_hash_covers(user):
    hashed = vector("wire/recorded-body-hash.json", lambda each: each["input"]["synapse"] == "PelionSynapse")
    user.write("found", base64.b64decode(hashed["input"]["bytes"]))
    lines = user.run("inspect", "found").splitlines()
    texts = [line.partition(": ")[2] for line in lines if line.startswith("Hashed for ")]
    joined = "".join(hashlib.sha3_256(text.encode()).hexdigest() for text in texts)
    assert hashlib.sha3_256(joined.encode()).hexdigest() == hashed["expect"]["ok"]["body_hash"]


def test_json_lines_are_judged_one_by_one(user):
    user.write("found", "".join(json.dumps(it) + "\n" for it in (VERDICT, VERDICT | {"confidence": 20001})))
    output = user.run("inspect", "found", code=1)
    assert (
        "Line 1 reads as Verdict" in output
        and "(MUST) in found:2:" in output
        and "(MUST) in found:1:" not in output
    )


def test_a_har_file_is_read_entry_by_entry(user):
    text = json.dumps(VERDICT)
    request = {"method": "POST", "url": "http://127.0.0.1/verdicts", "postData": {"text": text}}
    response = {"content": {"text": base64.b64encode(text.encode()).decode(), "encoding": "base64"}}
    page = {"request": {"method": "GET"}, "response": {"content": {"text": '<p>"outcome"</p>'}}}
    user.write("found", json.dumps({"log": {"entries": [page, {"request": request, "response": response}]}}))
    output = user.run("inspect", "found")
    assert "The request of entry 2 (POST /verdicts) reads as Verdict" in output
    assert "The response of entry 2 reads as Verdict" in output and "entry 1" not in output


@pytest.mark.parametrize(
    "wrapped",
    [
        f"12:00:01 | INFO | reply: {json.dumps(VERDICT)}",
        f"> GET / HTTP/1.1\n>\n< HTTP/1.1 200 OK\n<\n{json.dumps(VERDICT)}",
        base64.b64encode(json.dumps(VERDICT).encode()).decode(),
        repr(VERDICT),
    ],
    ids=["log", "curl", "base64", "repr"],
)
def test_a_document_is_not_blamed_for_its_wrapping(user, wrapped):
    user.write("found", wrapped)
    for named in ([], ["--as", "Verdict"]):
        output = user.run("inspect", "found", *named, code=2)
        assert "Save the JSON alone" in output and "breaks" not in output


@pytest.mark.parametrize("at", [0, 1, 2])
@pytest.mark.parametrize("bad", ["INFO {0}", "{0}{0}", "{0},", '{{"cut', '{{"other": 1}}', "[{0}]"])
def test_a_line_that_cannot_be_judged_is_named_and_is_no_pass(user, bad, at):
    lines = [json.dumps(VERDICT)] * 2
    lines.insert(at, bad.format(lines[0]))
    user.write("found", "\n".join(lines))
    output = user.run("inspect", "found", code=2)
    assert output.count("reads as Verdict") == 2 and output.endswith(f"Not judged: Line {at + 1}.\n")


def test_json_between_http_messages_is_named(user):
    text = json.dumps(VERDICT)
    head = f"$ curl -i -d '{text}' URL\nHTTP/1.1 200 OK\nContent-Length: {len(text)}\n\n"
    user.write("found", f"{head}{text}\n")
    user.run("inspect", "found")
    user.write("found", f"{head}{text}\n{text}\n")
    assert "The JSON on line 6 is in no HTTP message" in user.run("inspect", "found", code=2)


def har(*contents):
    return json.dumps({"log": {"entries": [{"response": {"content": it}} for it in contents]}})


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_base64_in_a_har_file_may_be_broken_into_lines(user, line_end):
    text = base64.encodebytes(json.dumps(VERDICT).encode()).decode().replace("\n", line_end)
    user.write("found", har({"text": text, "encoding": "base64"}))
    assert COMMIT["expect"]["ok"]["evidence_hash"] in user.run("inspect", "found")


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ({"text": "e30*", "encoding": "base64"}, "is marked as base64, and is not"),
        ({"text": json.dumps(VERDICT) * 2}, "is not one JSON object"),
        ({"size": 900, "mimeType": "application/json"}, "was saved without its body"),
    ],
    ids=["base64", "two", "missing"],
)
def test_a_har_body_that_cannot_be_read_is_named(user, content, problem):
    user.write("found", har({"text": json.dumps(VERDICT)}, content))
    assert f"The response of entry 2 {problem}" in user.run("inspect", "found", code=2)


def test_a_har_file_that_is_cut_short_is_not_judged_as_a_document(user):
    user.write("found", har({"text": json.dumps(VERDICT)})[:-3])
    assert "is a HAR file, but is not JSON on line 1" in user.run("inspect", "found", code=2)


def test_the_programs_of_a_project_are_not_started(user):
    user.write("found", json.dumps(VERDICT))
    alone = user.run("inspect", "found")
    programs = 'format = 1\n[[target]]\nrun-validator = "exit 3"\n'
    user.write("synaptest.toml", programs)
    assert user.run("inspect", "found") == user.run("inspect", "found", "--config", "synaptest.toml") == alone
    assert "name one with --adapter" in user.run("record", "--out", "pinned.json", code=2)
    user.write("synaptest.toml", programs + '[[target]]\nadapter = "synaptest adapter"\n')
    assert "does the same" in user.run("inspect", "found")
    assert "runs no program" in user.run("inspect", "found", "--run-validator", "exit 3", code=2)
