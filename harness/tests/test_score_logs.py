"""`score`, on logs as they are really written."""

import json
import signal
import subprocess

import pytest
from binary import PATIENCE_SECONDS, SYNAPTEST
from test_teams import BLOCKS, rows

GOOD = json.loads(BLOCKS["reply"])
SCORE = pytest.approx(0.5 * 2 / 3 + 0.1 * 0.8)
LINE, INDENTED = json.dumps(GOOD), json.dumps(GOOD, indent=2)
HEIGHT = INDENTED.count("\n") + 1


@pytest.fixture
def team(user):
    user.write("tasks.json", BLOCKS["tasks"])
    return user


def score(team, log, code=0):
    team.write("log", json.dumps(log) if isinstance(log, dict) else log)
    return rows(team, "log", code=code)


def renamed(old, new):
    return {new if key == old else key: value for key, value in GOOD.items()}


def test_the_programs_of_a_project_are_not_started(team):
    team.write("synaptest.toml", 'format = 1\n[[target]]\nrun-validator = "exit 3"\n')
    [row], _ = score(team, GOOD)
    assert row["composite"] == SCORE and "targets" not in row


@pytest.mark.parametrize(("uid", "read"), [(9, 9), ("9", 9), (9.0, 9), (None, 7)])
def test_a_uid_is_read_however_it_is_spelt(team, uid, read):
    [row], _ = score(team, GOOD | {"uid": uid})
    assert row["miner"] == f"UID {read}"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (GOOD | {"uid": 7.5}, "its `uid` is 7.5"),
        (GOOD | {"uid": -1}, "its `uid` is -1"),
        (GOOD | {"uid": 65536}, "its `uid` is 65536"),
        (GOOD | {"immune": "true"}, 'its `immune` is "true", expected true or false'),
        (GOOD | {"synthetic": 1}, "its `synthetic` is 1"),
        (GOOD | {"task_id": 1}, "its `task_id` is 1"),
        (GOOD | {"is_immune": True}, "did you mean `immune`?"),
        (GOOD | {"UID": 3}, "did you mean `uid`?"),
        (renamed("node_results", "node_result"), "`node_result`; did you mean `node_results`?"),
        (renamed("node_results", "nodeResults"), "did you mean `node_results`?"),
        (renamed("node_results", "results"), "did you mean `node_results`?"),
        (renamed("reply", "response") | {"task_id": "code_001"}, "`response`, but no `reply`"),
        (GOOD["reply"] | {"node_results": GOOD["node_results"]}, "`node_results`, but no `reply`"),
        ('{"uid": 1, "uid": 2, ' + LINE[1:], "`uid` more than once"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_key_that_would_be_misread_is_named(team, line, problem):
    [row], _ = score(team, line, code=2)
    assert problem in row["error"]


def test_other_keys_are_named_once_and_change_nothing(team):
    line = json.dumps(GOOD | {"timestamp": 1, "uuid": "a", "task_type": "code"})
    scored, output = score(team, f"{line}\n{line}\n")
    assert [row["composite"] for row in scored] == [SCORE] * 2 and output.count("`timestamp`") == 1


def test_results_for_no_step_of_the_plan_are_pointed_out(team):
    team.write("log", json.dumps(GOOD | {"node_results": {"wirte": GOOD["node_results"]["write"]}}))
    assert "`wirte`, which is no step of the plan" in team.run("score", "--tasks", "tasks.json", "log")


@pytest.mark.parametrize(
    ("log", "good", "bad"),
    [
        (f"{LINE}\r\n\r\n{LINE}\r\n".encode("utf-16"), [1, 3], []),
        (f"{INDENTED}\n".encode("utf-8-sig"), [1], []),
        (json.dumps(GOOD, indent=0), [1], []),
        (f"{INDENTED}\n{INDENTED}\n", [1, HEIGHT + 1], []),
        (f"[{LINE},{LINE}]\n[\n{LINE}\n]", [1, 1, 3], []),
        (f"[12:00:01] started\n{LINE}\nINFO {{\n{LINE}", [2, 4], [1, 3]),
        (f'{{"a": 1\n{LINE}\n{{"a":\n{LINE}\n', [2, 4], [1, 3]),
        (f'{{"cut\n{"x" * (9 << 20)}\n{LINE}', [3], [1, 2]),
        (f'{{\n "a": 1,\n}}\n{INDENTED}', [4], [1]),
        (f'[\n{{"a": 1,}},\n{LINE}\n]', [3], [2]),
    ],
    ids=["utf-16", "bom", "flat", "jq", "lists", "text", "cut", "long", "broken", "broken-item"],
)
def test_a_log_is_split_into_its_entries(team, log, good, bad):
    scored, _ = score(team, log, code=2 if bad else 0)
    assert [row["line"] for row in scored if row.get("composite") == SCORE] == good
    assert [row["line"] for row in scored if "error" in row] == bad


def test_a_list_may_be_larger_than_an_entry(team):
    scored, _ = score(team, json.dumps([GOOD | {"padding": "]," * 50_000}] * 100, indent=2))
    assert [row["composite"] for row in scored] == [SCORE] * 100


@pytest.mark.parametrize(
    ("log", "problem"),
    [
        (f"[\n{LINE},\n", "line 3: the file ends before its list does"),
        (f"[\n{LINE}],\n{INDENTED}\n]", "line 2: there is more after the end of the list"),
    ],
    ids=["cut", "closed-early"],
)
def test_a_broken_list_gets_one_message(team, log, problem):
    _, output = score(team, log, code=2)
    assert problem in output and output.count("error") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_pipe_is_scored_as_it_comes_until_ctrl_c(team, encoding):
    command = [SYNAPTEST, "score", "--tasks=tasks.json", "--json", "--adapter=synaptest adapter", "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    patient = ["timeout", "--foreground", "--signal=KILL", str(PATIENCE_SECONDS), *command]
    with subprocess.Popen(patient, cwd=team.folder, env=team.environment, **pipes) as process:
        for line in ("\ufeff" + LINE, LINE):
            process.stdin.write(f"{line}\n".encode(encoding))
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["composite"] == SCORE
        process.send_signal(signal.SIGINT)
        assert process.wait() == 2 and b"interrupted" in process.stderr.read()
