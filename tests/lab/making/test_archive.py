"""From served traffic to pairs."""

import asyncio
import gzip
import os
import resource
from contextlib import aclosing

import pytest

from hdflow import File, Result, SolveRequest
from hdflow.events import Call, Program, Proposed, Routed, Verdict
from hdflow.job import Job
from hdflow.result import Tokens
from hdflow_lab.collection.archives import archive_files, jobs_in
from hdflow_worker.archive import Archive
from tests.support import Reply, eventually

COLLECT = "collect archive --out pairs --validation 0"


def ended(problem, events=(), fields=None, **result):
    job = Job(id=problem[:8], request=SolveRequest(problem=problem, **fields or {}), accepted_at=0, deadline=1)
    return job, Result(id=job.id, status="succeeded", mode="auto", **result), events


async def write(folder, *jobs, most_mb=1):
    async with aclosing(Archive(folder, most_mb)) as archive:
        for job in jobs:
            archive.keep(*job)


def problems_in(folder):
    return [job.problem for file in archive_files(folder) for job in jobs_in(file, pytest.fail)]


def trial(number, prompt, reply, answer, is_program=False, **fields):
    name, more = f"trial-{number}", {"finish_reason": "stop", "usage": Tokens(), "duration_s": 0, "key": ""} | fields
    messages = [{"role": "user", "content": prompt}]
    run = Program(trial=name, code="", status="ok", stdout=answer, stderr="", duration_s=0)
    return [
        Call(call=number, trial=name, stage="trial", messages=messages, reply=reply, **more),
        *[run] * is_program,
        Proposed(trial=name, method="chain", answer=answer, candidate=answer.removesuffix(".0")),
    ]


def pairs(rows):
    return [(row["kept_as"], *(turn["content"] for turn in row["messages"])) for row in rows("pairs/train.jsonl")]


def test_served_jobs_become_pairs_with_their_thinking(make_stack, hdflow, rows, tmp_path):
    stack = make_stack(archive_dir=tmp_path / "archive")
    stack.engine.script(fast=Reply("FINAL ANSWER: 42", reasoning="Six sevens."))
    stack.client.solve("6 * 7?", mode="hybrid")
    eventually(lambda: [file for file in archive_files(tmp_path / "archive") if file.stat().st_size])

    hdflow(COLLECT)

    solution, verdict = (row["messages"] for row in rows("pairs/train.jsonl"))
    system, *_, question = stack.engine.requests[0].body["messages"]
    assert solution[:-1] == [system, question]
    assert solution[-1] == {"role": "assistant", "content": "FINAL ANSWER: 42", "reasoning_content": "Six sevens."}
    assert "reasoning_content" not in verdict[-1]


def test_a_served_call_that_was_made_to_stop_thinking_gives_no_pair(make_stack, hdflow, rows, tmp_path):
    stack = make_stack(archive_dir=tmp_path / "archive")
    endless = Reply(reasoning=" ".join(f"step{number}" for number in range(500)))
    stack.engine.script(fast=[endless, "42"])
    result = stack.client.solve("6 * 7?", mode="hybrid", thinking="on", options={"thinking_tokens": 50})
    assert (result.answer, stack.engine.requests[1].body["messages"][-1]["role"]) == ("42", "assistant")
    eventually(lambda: [file for file in archive_files(tmp_path / "archive") if file.stat().st_size])

    assert "1  dropped: reply after thinking that was cut off" in hdflow(COLLECT)
    assert [row["stage"] for row in rows("pairs/train.jsonl")] == ["verify"]


def test_a_folder_that_cannot_be_written_fails_no_job(make_stack, tmp_path, caplog):
    (tmp_path / "taken").touch()
    stack = make_stack(archive_dir=tmp_path / "taken" / "archive")
    assert stack.client.solve("6 * 7?", mode="fast").answer == "42"
    eventually(lambda: "left out of the archive" in caplog.text)


async def test_the_oldest_jobs_go_first_and_other_files_never(tmp_path):
    (tmp_path / "notes.txt").touch()
    problems = [f"{number} {os.urandom(150_000).hex()}" for number in range(8)]
    await write(tmp_path, *map(ended, problems[:4]))
    for age, file in enumerate(sorted(archive_files(tmp_path), key=os.path.getmtime)):
        os.utime(file, (age, age))
    await write(tmp_path, *map(ended, problems[4:]), ended(os.urandom(1_000_000).hex()))

    assert 800_000 < sum(file.stat().st_size for file in tmp_path.iterdir()) <= 1_000_000
    assert set(problems[4:]) < set(problems_in(tmp_path)) < set(problems)
    assert (tmp_path / "notes.txt").exists()


async def test_a_write_that_stops_halfway_spoils_no_other_job(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        await write(tmp_path, ended("first"), ended(os.urandom(30_000).hex()), ended("last"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(problems_in(tmp_path)) == ["first", "last"]


async def test_files_are_kept_by_name_only_and_for_the_owner_only(tmp_path):
    await write(tmp_path, ended("Total?", fields={"files": [File(name="pay.csv", content="a secret")]}))
    [file] = archive_files(tmp_path)
    text = gzip.decompress(file.read_bytes())
    assert (b"pay.csv" in text, b"a secret" in text, file.stat().st_mode & 0o077) == (True, False, 0)


def test_a_least_confidence_keeps_the_winners_of_sure_jobs(hdflow, rows, tmp_path):
    def job(problem, confidence):
        events = [*trial(1, problem, "a", "42"), *trial(2, problem, "b", "41"), *trial(3, problem, "c", "42.0")]
        return ended(problem, events, answer="42", confidence=confidence)

    asyncio.run(write(tmp_path / "archive", job("sure", 0.9), job("unsure", 0.89), job("unknown", None)))

    assert "6  dropped: call of a job with too low" in hdflow(f"{COLLECT} --min-confidence 0.9")
    assert pairs(rows) == [("confident", "sure", "a"), ("confident", "sure", "c")]


WORKING = "Six rows of seven make six times seven in all."
WORKED = f"{WORKING}\nFINAL ANSWER: 42"
DRAFTS = [*trial(1, "In words", "No.", "1"), *trial(2, "In Python", "print(2)", "2", is_program=True)]
THOUGHT = trial(3, "Think", WORKED, "42", reasoning="Long.")
RAN = Program(trial="trial-3", expert="Coder", code="print(42)", status="ok", stdout="42", stderr="", duration_s=0)


def expert(name, reply, number=4):
    return trial(3, "Do your part", reply, "")[0].model_copy(update={"call": number, "expert": name})


REVIEW = trial(3, "Review", "Agreed.\nFINAL ANSWER: 42", "42", expert="Reviewer")
CUT = trial(3, "Think", "", "", reasoning="Long, and", finish_reason="length")[0].model_copy(update={"call": 4})


@pytest.fixture
def collect_slow_job(hdflow, rows, tmp_path):
    def collect(drafts, solution, passed=True, **fields):
        verdict = Verdict(trial="trial-3", by="check", answer="42", passed=passed)
        job = ended("As asked", [*drafts, Routed(route="slow", reason=""), *solution, verdict], fields, route="slow")
        other = [*trial(3, "Other", "42", "42"), verdict.model_copy(update={"passed": True})]
        asyncio.run(write(tmp_path / "archive", job, ended("Other", other)))
        return hdflow(f"{COLLECT} --slow-to-fast"), rows("pairs/train.jsonl")[:-1]

    return collect


@pytest.mark.parametrize(
    ("drafts", "solution", "pair"),
    [
        (DRAFTS, THOUGHT, ["In words", WORKED]),
        ([], THOUGHT, ["As asked", WORKED]),
        (DRAFTS, trial(3, "Mend it", "print(42)", "42", is_program=True), ["In Python", "print(42)"]),
        (DRAFTS, [expert("Counter", WORKING), *REVIEW], ["In words", f"{WORKING}\n\nAgreed.\nFINAL ANSWER: 42"]),
        (DRAFTS, [expert("Coder", "print(42)"), RAN, *REVIEW], ["In Python", "print(42)"]),
    ],
)
def test_a_slow_jobs_solution_goes_under_a_quick_prompt_of_its_kind(collect_slow_job, drafts, solution, pair):
    *_, added = collect_slow_job(drafts, solution)[1]
    assert added["kept_as"] == "slow_to_fast"
    *_, question, reply = added["messages"]
    assert question["content"].startswith(pair[0])
    assert reply == {"role": "assistant", "content": pair[1]}


@pytest.mark.parametrize(
    ("drafts", "solution", "fields"),
    [
        (DRAFTS, THOUGHT, {"passed": False}),
        (DRAFTS, trial(3, "Think", "FINAL ANSWER: 42", "42", reasoning="Long."), {}),
        ([], [expert("Coder", "print(42)"), RAN, *REVIEW], {}),
        (DRAFTS, [expert("Counter", WORKING, 5), expert("Coder", "print(42)"), RAN, *REVIEW], {}),
        ([], THOUGHT, {"files": [File(name="a.csv", content="a")]}),
    ],
    ids=[
        "refuted",
        "no working",
        "no prompt for a program",
        "leans on an expert",
        "needs its file",
    ],
)
def test_a_solution_that_cannot_stand_under_a_quick_prompt_is_not_put_there(collect_slow_job, drafts, solution, fields):
    assert "0  added" in collect_slow_job(drafts, solution, **fields)[0]


def test_thinking_that_met_its_budget_is_not_taught_and_nor_is_its_reply(collect_slow_job):
    output, kept = collect_slow_job([], [CUT, *trial(3, "Think. Your notes: Long, and", WORKED, "42")])
    assert kept == []
    assert "1  dropped: reply that was cut off" in output
    assert "1  dropped: reply after thinking that was cut off" in output


def test_a_torn_file_gives_its_whole_jobs_and_a_newer_one_is_refused(hdflow, rows, tmp_path):
    (tmp_path / "archive").mkdir()
    hdflow(COLLECT, says="archive is empty")
    jobs = [ended(name, trial(1, name, "a", "42"), answer="42", confidence=1) for name in "ab"]
    asyncio.run(write(tmp_path / "archive", *jobs))
    [file] = archive_files(tmp_path / "archive")
    file.write_bytes(file.read_bytes()[:-30])

    assert hdflow(f"{COLLECT} --min-confidence 1").count("breaks off after 1 jobs") == 1
    assert pairs(rows) == [("confident", "a", "a")]

    file.write_bytes(gzip.compress(b'{"version": 3}\n'))
    hdflow(COLLECT, says="has format 3")


def test_what_measured_a_model_is_never_taught(make_stack, hdflow, write_rows, rows, tmp_path):
    stack = make_stack(archive_dir=tmp_path / "archive")
    service = f"--url {stack.url} --mode hybrid"
    write_rows([{"problem": "The test?", "answer": 42}], "test.jsonl")
    write_rows([{"problem": "The work?"}, {"problem": "The  test?"}], "work.jsonl")
    hdflow(f"batch work.jsonl {service} --out answers.jsonl")
    hdflow(f"eval test.jsonl {service} --sandbox-url {stack.sandbox_url} --out run")
    eventually(lambda: sum(1 for file in archive_files(tmp_path / "archive") for _ in jobs_in(file, print)) == 3)

    assert "4  dropped: work on a problem that measures a model" in hdflow(COLLECT)
    assert ["The work?" in row["messages"][-2]["content"] for row in rows("pairs/train.jsonl")] == [True, True]


def test_an_archive_from_before_the_mark_gives_only_what_cannot_be_an_evaluation(hdflow, rows, tmp_path):
    sent = {
        "caller": {"seed": 0},
        "eval or batch": {"seed": 0, "background": True},
        "calibrate": {"options": {"survey": {"words": 2}}},
    }
    jobs = (ended(name, trial(1, name, "a", "42"), sent[name], answer="42", confidence=1) for name in sent)
    asyncio.run(write(tmp_path / "archive", *jobs))
    [file] = archive_files(tmp_path / "archive")
    file.write_bytes(gzip.compress(gzip.decompress(file.read_bytes()).replace(b'{"version":2', b'{"version":1')))

    assert "1  dropped: older job that may be an evaluation's" in hdflow(f"{COLLECT} --min-confidence 1")
    assert [prompt for _, prompt, _ in pairs(rows)] == ["caller"]
    hdflow(f"{COLLECT} --min-confidence 1 --keep-unmarked")
    assert [prompt for _, prompt, _ in pairs(rows)] == ["caller", "eval or batch"]


@pytest.mark.parametrize(("student", "taught"), [("SmolLM3-3B", 1), ("SmolLM2-360M", 0)])
def test_thinking_is_not_taught_to_a_student_that_is_never_asked_to_think(hdflow, rows, tmp_path, student, taught):
    call, attempt = trial(2, "Think", WORKED, "42", reasoning="Long.")
    events = [*trial(1, "In words", WORKED, "42"), call, attempt.model_copy(update={"method": "thinking"})]
    asyncio.run(write(tmp_path / "archive", ended("Six sevens?", events, answer="42", confidence=1)))

    hdflow(f"{COLLECT} --min-confidence 1 --student {student}")

    replies = [row["messages"][-1] for row in rows("pairs/train.jsonl")]
    assert ["reasoning_content" in reply for reply in replies] == [False] + [True] * taught
