"""One reply, from its bytes to its score."""

from collections.abc import Iterator

from oracles.cswon_score import SCORE
from vector import MUST_ACCEPT, OPEN_ACCEPT, OPEN_REFUSE, SHOULD_REFUSE, Json, Object, Stance

from .cswon_data_refs import taking
from .cswon_plans import CONSTRAINTS, NAMES, UNIT, chain, failure, node, reply, run_request, success

ANSWER = "the cat sat on a mat"
RIGHT = success(ANSWER)
TASKS: dict[str, tuple[Object, Object]] = {
    "rag": (
        {"reference_answer": ANSWER},
        {"perfect": ANSWER, "good": "the cat sat on a", "poor": "the mat", "wrong": "dog"},
    ),
    "code": (
        {"expected_patterns": list("pqrs")},
        {
            name: {"text": "", "artifacts": {"code": code}}
            for name, code in {"perfect": "pqrs", "good": "pqr", "poor": "p", "wrong": "x"}.items()
        },
    ),
    "agent": (
        {"goal_checklist": [{"type": "keyword", "text": word} for word in "pqrs"]},
        {"perfect": "p q r s", "good": "p q r", "poor": "p", "wrong": "x"},
    ),
    "data_transform": (
        {"expected_output": '{"a":1,"b":2}'},
        {"perfect": '{"a":1,"b":2}', "reordered": '{"b":2,"a":1}', "poor": '{"a":1}', "wrong": "x"},
    ),
}


def case(
    path: str,
    document: Json,
    scripts: Object,
    constraints: Object = CONSTRAINTS,
    stance: Stance = MUST_ACCEPT,
    task: Object | None = None,
    **shows: Json,
) -> Object:
    plain = {"task_type": "rag", "reference": TASKS["rag"][0], "synthetic": False}
    request = run_request(document, scripts, constraints) | plain | (task or {})
    group, _, phrase = path.partition("/")
    return SCORE.record(
        f"cswon/score/{path}", f"From bytes to score, {group}: {phrase}.", request, stance, shows=shows
    )


def optimal(*subnets: str) -> Object:
    return {"optimal_workflow": {"nodes": [{"subnet": subnet} for subnet in subnets]}}


def task_types() -> Iterator[Object]:
    for kind, (reference, outputs) in TASKS.items():
        for phrase, synthetic, extra in [
            ("in an ordinary task", False, {}),
            ("in a synthetic task", True, optimal("SN1", "SN4")),
        ]:
            task = {"task_type": kind, "reference": reference | extra, "synthetic": synthetic}
            for grade, output in outputs.items():
                yield case(
                    f"{kind}/a {grade} output {phrase}", reply("a"), {"a": [success(output)]}, task=task
                )
            yield case(f"{kind}/no output {phrase}", reply("a"), {"a": [failure()]}, task=task, success=0.0)
        task = {"task_type": kind, "reference": reference}
        yield case(f"{kind}/no script", reply("ab"), {}, task=task, quality=0.0)
        yield case(f"{kind}/null artifacts", reply("a"), {"a": [success({"artifacts": None})]}, task=task)
        yield case(f"{kind}/an empty reference", reply("a"), {"a": [RIGHT]}, task=task | {"reference": {}})
    yield case("unknown/the type scores nothing", reply("a"), {"a": [RIGHT]}, task={"task_type": "summary"})
    for phrase, used, wanted, synthetic, quality in [
        ("every subnet shared", "14", "41", True, 1.0),
        ("no subnet shared", "1", "4", True, 0.5),
        ("one of four shared", "1", "1234", True, 0.625),
        ("extra subnets cost nothing", "149", "1", True, 1.0),
        ("wanted subnets count once", "1", "1114", True, 0.75),
        ("used subnets count once", "111", "14", True, 0.75),
        ("no subnet wanted", "1", "", True, 0.5),
        ("an ordinary task is not blended", "1", "4", False, 1.0),
    ]:
        steps = [node(name, subnet=f"SN{digit}") for name, digit in zip(NAMES, used, strict=False)]
        task = {
            "reference": TASKS["rag"][0] | optimal(*(f"SN{digit}" for digit in wanted)),
            "synthetic": synthetic,
        }
        yield case(
            f"blend/{phrase}",
            reply(steps),
            {step["id"]: [RIGHT] for step in steps},
            task=task,
            quality=quality,
        )
    yield case("blend/no optimal workflow", reply("a"), {"a": [RIGHT]}, task={"synthetic": True}, quality=1.0)
    for phrase, subnet, quality in [
        ("a failed node's subnet counts", "SN4", 1.0),
        ("case matters", "sn4", 0.5),
    ]:
        task = {"reference": TASKS["rag"][0] | optimal("SN4"), "synthetic": True}
        scripts = {"a": [RIGHT], "b": [failure()]}
        yield case(
            f"blend/{phrase}", reply(["a", node("b", subnet=subnet)]), scripts, task=task, quality=quality
        )


def runs() -> Iterator[Object]:
    for size in range(2, 11):
        for lost in (0, 1, 3):
            if lost < size and (lost < 3 or size in (4, 9, 10)):
                # A DataRef to no node fails its step with no attempt, so nothing rests on retries.
                steps = [
                    taking(name, "z") if at < lost else node(name) for at, name in enumerate(NAMES[:size])
                ]
                scripts = {name: [RIGHT] for name in NAMES[lost:size]}
                yield case(
                    f"completion/{size - lost} of {size}", reply(steps), scripts, success=(size - lost) / size
                )
    right = {name: [RIGHT] for name in "abcd"}
    line = reply("abcd", chain("abcd"))
    yield case("latency/a chain adds up", line, right, latency=1 - 1 / 16)
    uneven = right | {"b": [success(ANSWER, latency=2.0)], "c": [success(ANSWER, latency=4.0)]}
    yield case(
        "latency/tiers, not the critical path", reply("abcd", ["ac", "bd"]), uneven, latency=1 - 6 / 16
    )
    yield case("completion/a failed step", line, right | {"d": [failure()]}, success=0.75, reliability=0.5)
    yield case(
        "completion/an abort before the last step", line, right | {"c": [success(ANSWER, 4 * UNIT)]}, cost=0.0
    )
    yield case(
        "completion/an abort after the first step", line, {"a": [success(ANSWER, 6 * UNIT)]}, success=0.25
    )
    yield case(
        "output/only the last tier counts",
        reply("ab", ["ab"]),
        {"a": [RIGHT], "b": [success("dog")]},
        quality=0.0,
    )
    yield case(
        "output/earlier tiers do not count",
        reply("ab", ["ab"]),
        {"a": [success("dog")], "b": [RIGHT]},
        quality=1.0,
    )
    yield case("output/the first id counts", reply("ba"), {"a": [RIGHT], "b": [success("dog")]}, quality=1.0)
    yield case("output/oversized", reply("a"), {"a": [success(ANSWER.ljust(16385), 0.0)]}, quality=0.0)
    patient = reply("a", [], {"a": {"retry_count": 2, "timeout_seconds": 1.0}})
    slow = success(ANSWER, latency=2.0)
    yield case(
        "reliability/declared retries are free",
        patient,
        {"a": [failure(), failure(), RIGHT]},
        reliability=1.0,
    )
    yield case("reliability/a time-out, then success", patient, {"a": [slow, RIGHT]}, reliability=0.8)
    yield case(
        "reliability/exactly at the time-out", patient, {"a": [success(ANSWER, latency=1.0)]}, reliability=1.0
    )
    yield case("reliability/a lone time-out", reply("a", [], {"a": {"timeout_seconds": 1.0}}), {"a": [slow]})
    endless = reply("a", [], {"a": {"retry_count": 2**31}})
    yield case("reliability/2^31 retries", endless, {"a": [failure()]}, stance=OPEN_REFUSE)
    dear = reply([node("a", estimated_cost=0.25)])
    for phrase, cost in {
        "nothing": 0.0,
        "under the estimate": 0.125,
        "the budget": 1.0,
        "over the budget": 2.0,
    }.items():
        yield case(f"cost/{phrase} is spent", dear, {"a": [success(ANSWER, cost)]}, cost=max(0, 1 - cost))
    for latency in (0.0, 15.0, 16.0, 20.0):
        yield case(f"latency/{latency:g} of 16 s", dear, {"a": [success(ANSWER, latency=latency)]})
    scripts = {"a": [success(ANSWER, 0.25, 3.0)]}
    limits: dict[str, Object] = {
        "other limits": {"max_budget_tao": 0.5, "max_latency_seconds": 12.0},
        "integer limits": {"max_budget_tao": 2, "max_latency_seconds": 60},
        "no budget": {"max_latency_seconds": 12.0},
        "no latency limit": {"max_budget_tao": 0.5},
        "no limits": {},
        "a zero latency limit": {"max_budget_tao": 0.5, "max_latency_seconds": 0.0},
        "a zero budget": {"max_budget_tao": 0.0, "max_latency_seconds": 12.0},
    }
    for phrase, constraints in limits.items():
        yield case(f"limits/{phrase}", dear, scripts, constraints)
    yield case("limits/not scaled again when synthetic", dear, scripts, task={"synthetic": True}, cost=0.75)
    changes: Object = {
        "limits": {"constraints": {"max_budget_tao": 99.0, "max_latency_seconds": 99.0}},
        "type": {"task_type": "agent"},
    }
    for phrase, change in changes.items():
        yield case(
            f"limits/the reply changes the task's {phrase}",
            dear | change,
            scripts,
            stance=OPEN_ACCEPT,
            cost=0.75,
        )
    for confidence in (0.0, 1.0):
        yield case(
            f"output/confidence {confidence} changes nothing",
            dear | {"confidence": confidence},
            scripts,
            success=1.0,
        )
    yield case("range/a negative cost", dear, {"a": [success(ANSWER, -0.25)]}, stance=SHOULD_REFUSE)
    yield case("range/a negative latency", dear, {"a": [success(ANSWER, latency=-1.0)]}, stance=SHOULD_REFUSE)


def scores() -> Iterator[Object]:
    yield from task_types()
    yield from runs()
