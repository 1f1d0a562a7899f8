import json
import subprocess
import sys

import pytest

from hdflow.events import Call, Proposed, Verdict
from hdflow.result import Tokens
from hdflow_lab.collection.sifting import Fate, sift
from hdflow_lab.collection.sources import leak_warnings
from hdflow_lab.collection.splits import split_of
from hdflow_lab.problems import Problem
from tests.lab.servers import failure
from tests.support import Reply, eventually
from tests.worker.reasoning.scripts import IS_42, card, python, team

RIGHT, WRONG = "FINAL ANSWER: 42", "FINAL ANSWER: 41"
YES, NO = "FINAL ASSESSMENT: YES", "FINAL ASSESSMENT: NO"
TEAM = team(card("Coder", "Tool"), card("Reviewer", "LLM"))
WORKFLOW = {"reflect": "Multiply.", "design": TEAM, "program": python("print(42)"), "review": RIGHT, "judge": YES}


@pytest.fixture
def kept(hdflow, stack, write_rows, rows):
    """Collects one problem through the real service, and names the calls that became pairs."""

    def collect(truth=None, flags="", **script):
        stack.engine.script(**WORKFLOW | script)
        write_rows([{"problem": "Six sevens?", **(truth or {})}])
        hdflow(f"collect problems.jsonl --url {stack.url} --sandbox-url {stack.sandbox_url} --out pairs {flags}")
        return [f"{row['trial']} {row['stage']}" for row in rows("pairs/train.jsonl")]

    return collect


def workflow(number, stages="reflect design program review judge"):
    return [f"workflow-{number} {stage}" for stage in stages.split()]


def test_pairs_hold_what_the_worker_sent_less_its_examples(kept, stack, rows):
    assert kept(fast=RIGHT, verify=YES) == ["fast fast", "fast verify"]

    assert len(stack.engine.requests[0].body["messages"]) > 2
    sent = [less_examples(request.body["messages"]) for request in stack.engine.requests]
    answers = [{"role": "assistant", "content": text} for text in (RIGHT, YES)]
    assert [row["messages"] for row in rows("pairs/train.jsonl")] == [[*sent[0], answers[0]], [*sent[1], answers[1]]]


def test_a_teachers_opening_line_break_is_not_taught(kept, rows):
    kept(fast=f"\n{RIGHT}", verify=f"\n\n{YES}")
    assert [row["messages"][-1]["content"] for row in rows("pairs/train.jsonl")] == [RIGHT, YES]


def test_keeps_the_solution_that_passed_and_the_verdicts_of_all(kept):
    pairs = kept(fast=WRONG, verify=NO, review=[WRONG, RIGHT], judge=["FINAL EVALUATION: NO", "FINAL EVALUATION: YES"])
    assert pairs == ["fast verify", "workflow-1 judge", *workflow(2)]


@pytest.mark.parametrize("truth", [{"answer": 42}, {"check": IS_42}])
def test_the_truth_decides_and_drops_the_verdicts_that_it_contradicts(kept, stack, truth):
    assert kept(truth, fast=RIGHT, verify=NO, review=WRONG, judge=YES) == ["fast fast"]
    assert not any("def check" in request.prompt for request in stack.engine.requests)


def test_answers_can_be_forgotten(kept):
    assert kept({"answer": 7}, "--no-answers", fast=RIGHT, verify=YES) == ["fast fast", "fast verify"]


def test_missteps_on_the_way_to_a_right_answer_are_not_taught(kept, rows):
    schema_team = json.dumps({"Experts": [{"Name": "A", "Expert_Type": "Tool"}, {"Name": "B", "Expert_Type": "LLM"}]})
    pairs = kept(
        fast=WRONG,
        verify="Who knows?",
        reflect=Reply("First we", finish_reason="length"),
        design=["No idea.", schema_team],
        program=python("1 / 0"),
        repair=python("print(42)"),
        review="It comes to forty-two, I think.",
        formulate=RIGHT,
    )
    assert pairs == workflow(1, "design repair formulate judge")
    assert rows("pairs/train.jsonl")[0]["messages"][-1]["content"] == schema_team


def test_a_plan_that_was_replaced_by_the_stock_one_is_not_taught(kept):
    assert kept(flags="--mode slow", design="No idea.") == workflow(1, "reflect program review judge")


def test_of_a_refined_trial_only_the_refinement_is_kept(kept):
    flags = "--mode eop --option trials=1 --option python=false"
    pairs = kept(flags=flags, trial=WRONG, verify=NO, refine=RIGHT, aggregate=YES)
    assert pairs == ["trial-1 verify", "trial-1 refine", "trial-1 aggregate"]


def attempt(number, answer, candidate=None):
    fields = {"stage": "trial", "finish_reason": "stop", "usage": Tokens(), "duration_s": 0, "key": ""}
    call = Call(call=number, trial=str(number), messages=[{"role": "user", "content": "?"}], reply=answer, **fields)
    return [call, Proposed(trial=str(number), method="chain", answer=answer, candidate=candidate or answer)]


def test_agreement_verifies_every_attempt_that_agrees():
    agreed = Verdict(trial="3", by="agreement", answer="42", passed=True)
    events = [*attempt(1, "42"), *attempt(2, "41"), *attempt(3, "42.0", "42"), agreed]
    assert [fate for _, fate in sift(events, None)] == [Fate.VERIFIED, Fate.UNVERIFIED, Fate.VERIFIED]
    assert {fate for _, fate in sift(events[:-1], None)} == {Fate.UNVERIFIED}


def test_reads_a_saved_run_without_a_service_and_splits_by_problem(hdflow, stack, write_rows, rows):
    write_rows([{"problem": f"Six sevens, take {n}?", "answer": 42, "subject": "gsm8k"} for n in range(8)])
    hdflow(f"eval problems.jsonl --url {stack.url} --sandbox-url {stack.sandbox_url} --mode fast,hybrid --out run")
    stack.gateways.pop().stop()

    output = hdflow("collect run --out pairs --validation 0.4")

    assert "8 of these may be test problems of `gsm8k`" in output
    assert "8  dropped: repeat of another pair" in output
    train, held_out = ([row["problem_id"] for row in rows(f"pairs/{name}.jsonl")] for name in ("train", "validation"))
    assert train and held_out
    assert len(train + held_out) == 16
    assert not set(train) & set(held_out)


def test_the_validation_share_is_about_as_asked():
    assert 70 < [split_of(str(number), 0.05) for number in range(2000)].count("validation") < 130


def test_warns_of_test_problems_only():
    origins = {"gsm8k:train 1": "gsm8k", "math:test algebra/1": "math/algebra", "mine.csv, line 2": "shop"}
    (warning,) = leak_warnings(Problem(problem=origin, origin=origin, subject=name) for origin, name in origins.items())
    assert "1 of these are test problems of `math`" in warning


def verified(body):
    events = [*attempt(1, body["problem"]), Verdict(trial="1", by="check", answer=body["problem"], passed=True)]
    return {"events": [event.model_dump() for event in events]}


def test_resumes_after_a_kill_with_nothing_lost_or_repeated(hdflow, server, write_rows, rows):
    write_rows([{"problem": letter} for letter in "abcdea"])
    server.script, server.held = verified, {"c", "d"}
    command = f"collect problems.jsonl --url {server.url} --out pairs --validation 0 --concurrency 2"
    with subprocess.Popen([sys.executable, "-m", "hdflow_cli", *command.split()], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: server.followed >= {"c", "d"})
        finally:
            process.kill()
    server.held.clear()

    hdflow(command)

    assert sorted((body["problem"], body["mode"]) for body in server.bodies) == [(each, "hybrid") for each in "abcde"]
    assert [row["messages"][-1]["content"] for row in rows("pairs/train.jsonl")] == list("abcde")


def test_failed_jobs_are_reported_and_solved_again_on_request(hdflow, server, write_rows, rows):
    write_rows([{"problem": "a"}])
    command = f"collect problems.jsonl --url {server.url} --out pairs --validation 0"
    server.script = lambda body: failure("engine_error")
    assert "1 of the jobs failed" in hdflow(command, says="No pair was kept")
    server.script = verified

    hdflow(f"{command} --retry-errors")

    assert len(rows("pairs/train.jsonl")) == 1


def test_faults_are_named_before_any_job(hdflow, server, write_rows, sandbox_url):
    command = f"collect problems.jsonl --url {server.url} --sandbox-url {sandbox_url} --out pairs"
    write_rows([{"problem": "a"}, {"question": "b"}])
    hdflow(command, says="problems.jsonl, line 2: it has no `problem`")
    write_rows([{"problem": "a"}, {"problem": "b", "check": "def chek(): ..."}])
    hdflow(command, says="problems.jsonl, line 2: the check does not load")
    write_rows([{"problem": "a"}])
    hdflow(f"{command} --mode quick", says="mode is 'quick'")
    write_rows([], "train.jsonl")
    hdflow(f"{command} --out .", says="did not write")
    assert not server.bodies


def less_examples(messages):
    return [*(turn for turn in messages[:-1] if turn["role"] == "system"), messages[-1]]


TABLE = "| item | price |\n|---|---|\n| pen | 2 |\n| ink | 40 |\n\nWhat do both cost?"


@pytest.mark.parametrize(
    ("mode", "problem"), [("fast", "Six sevens?"), ("auto", "Solve 2*x - 84 = 0 for x."), ("auto", TABLE)]
)
def test_pairs_have_the_students_own_prompts(hdflow, make_stack, write_rows, rows, mode, problem):
    teacher, student = (make_stack(workers=0) for _ in range(2))
    for stack, model in ((teacher, "SmolLM3-3B"), (student, "SmolLM2-360M")):
        stack.engine.model = model
        stack.engine.script(triage="math", trial=lambda request: python("print(42)") if is_program(request) else RIGHT)
        stack.add_worker()
    write_rows([{"problem": problem, "answer": 42}])

    hdflow(
        f"collect problems.jsonl --url {teacher.url} --sandbox-url {teacher.sandbox_url} --out pairs "
        f"--mode {mode} --student org/SmolLM2-360M-Instruct --validation 0"
    )

    student.client.solve(problem, mode=mode, options={"survey": {"words": 1, "program": 3}})
    served = [less_examples(request.body["messages"]) for request in student.engine.requests]
    prompts = [row["messages"][:-1] for row in rows("pairs/train.jsonl")]
    assert prompts
    assert [prompt for prompt in prompts if prompt not in served] == []


def is_program(request):
    return "program" in request.body["messages"][-1]["content"].rpartition("\n")[2]


def test_a_reply_is_taught_with_its_arithmetic_mended(kept, rows):
    slip, rest = "It is 1234 * 5678 = 7006752.\nFINAL ANSWER: 7006752", ".\nFINAL ANSWER: 7006652"
    problem = {"problem": "How many nails are in 1234 boxes of 5678?", "answer": 7006652}
    flags = "--mode auto --option trials=1"
    assert kept(problem, flags, triage="math", trial=slip, refine=rest) == ["trial-1 trial"]
    assert rows("pairs/train.jsonl")[0]["messages"][-1]["content"] == f"It is 1234 * 5678 = 7006652{rest}"


def test_as_many_unverified_first_answers_can_be_had_from_the_same_traces(hdflow, server, write_rows, rows):
    def wrong_and_then_right(body):
        tries = [event for n in (2, 1, 3) for event in attempt(n, f"{body['problem']}{n}")]
        passed = (Verdict(trial=str(n), by="check", answer=f"{body['problem']}{n}", passed=True) for n in (2, 3))
        return {"events": [event.model_dump() for event in (*tries, *passed)]}

    server.script = wrong_and_then_right
    write_rows([{"problem": letter} for letter in "abc"])

    hdflow(f"collect problems.jsonl --url {server.url} --out pairs --validation 0 --most-pairs 3")
    hdflow("collect pairs/traces --unverified --out first --validation 0 --most-pairs 3")

    for folder, number in (("pairs", 2), ("first", 1)):
        replies = [row["messages"][-1]["content"] for row in rows(f"{folder}/train.jsonl")]
        assert replies == [f"{letter}{number}" for letter in "abc"]


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ({"labels": ["a refund, in full", "spam"], "answer": "a refund, in full"}, "a refund, in full"),
        ({"documents": ["Ada built it."], "found": False}, "Not stated"),
    ],
)
def test_a_scored_answer_is_taught_whole_under_the_prompt_that_read_it(kept, stack, rows, task, said):
    assert kept(task, "--mode auto", triage="classification", read=said, confirm="No") == ["reading read"]
    [*prompt, reply] = rows("pairs/train.jsonl")[0]["messages"]
    reading = next(request for request in stack.engine.requests if request.stage == "read")
    assert (prompt, reply["content"]) == (less_examples(reading.body["messages"]), said)
