"""`check --tasks` on a file that is mostly faulty, and on one that is long."""

import json

import pytest


def task(number):
    return {"task_id": f"t{number}", "task_type": "rag", "reference": {"reference_answer": "a b c"}}


def write(user, tasks):
    user.write("tasks.jsonl", "\n".join(map(json.dumps, tasks)))


def test_the_report_and_the_last_line_say_how_many_tasks_were_left_out(user):
    write(user, [task(0), *({"task_id": f"t{number}"} for number in range(1, 10))])
    checked = user.shell("synaptest check --tasks tasks.jsonl --only 'tasks/*' --strict --out out")
    for output in (checked, user.run("report", "show", "out")):
        assert "the tasks of tasks.jsonl, 9 of 10 left out as faulty" in output.splitlines()[-1], output
    faulty = user.json("out/report.json")["faulty_tasks"]
    assert (faulty["entries"], faulty["left_out"], len(faulty["reasons"])) == (10, 9, 9)
    assert faulty["reasons"][0].startswith("tasks.jsonl:2: task `t1` is left out: $ has no `task_type`")


@pytest.mark.slow
def test_the_most_tasks_that_a_file_may_hold_are_checked_in_little_memory(user):
    write(user, map(task, range(10_000)))
    output = user.shell("ulimit -d 524288 && synaptest check --tasks tasks.jsonl --only 'tasks/*'")
    assert "judged 50500 of 50500 cases" in output.splitlines()[-1], output
