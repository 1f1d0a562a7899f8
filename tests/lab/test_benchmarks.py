import gzip
import hashlib
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from starlette.staticfiles import StaticFiles

from hdflow_lab.benchmarks import BENCHMARKS, data, humaneval, sroie
from hdflow_lab.benchmarks.data import Data, Pin, digest_of
from hdflow_lab.errors import LabError
from hdflow_lab.evaluation.selection import Selection
from hdflow_lab.evaluation.stored import Settings
from hdflow_lab.graders import grade
from hdflow_lab.problem_file import read_problems
from hdflow_lab.problems import NOT_FOUND
from tests.lab.servers import completion
from tests.support import Reply
from tests.support.servers import Served

SHARED = Path(__file__).parents[3] / "shared/data"
PUZZLE = {"name": "Seven:0", "module": "a.py", "sat": "def sat(n: int):\n    return n == 7", "ans_type": "int"}
MATH = {"problem": "Half?", "solution": "Not \\boxed{1}: $\\boxed{\\frac{1}{2}}$. The final answer is small."}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def questions(*pairs):
    return json.dumps([{"question": question, "answer": answer} for question, answer in pairs])


STUB = '''from typing import List

def half(n: int):
    return n // 2

def halves(ns: List[int]):
    """>>> halves([2, 4])
    [1, 2]

    halves([]) => []
    halves(ns) should return a list
    """
'''
TASK = {"task_id": "T/0", "prompt": STUB, "entry_point": "halves", "test": "def check(f):\n    assert f([9]) == [4]"}
CHANGE = {"uid": "u", "question": "Change?", "answer_type": "arithmetic", "answer": -12.6, "scale": "million"}
REPORT = {
    "table": {"table": [["", "2031"], ["Jam | tea", "$  4"]]},
    "paragraphs": [{"order": 1, "text": "Sales, in millions."}],
    "questions": [CHANGE | {"answer_type": "span"}, CHANGE, CHANGE | {"answer": 5.48, "scale": "percent"}],
}
TRIP = {"type": "dict", "properties": {"type": {"type": "any"}, "km": {"type": "tuple", "items": {"type": "float"}}}}
ASKED = {
    "question": [[{"role": "user", "content": "Plan a trip."}]],
    "function": [{"name": "trip.plan", "description": "Plans.", "parameters": TRIP}],
}
QUESTIONS = [
    {"id": "1", "question": "Where?", "answers": [{"text": "Leeds"}, {"text": "Leeds"}, {"text": "in Leeds"}]},
    {"id": "2", "question": "When?", "answers": []},
]
MEMBERS = {
    "sroie/data.tar.gz": {
        "data/box/000.csv": "1,1,1,1,1,1,1,1,THE MILL\r\n1,1,1,1,1,1,1,1,TOTAL, RM 1,004.50\r\n",
        "data/key/000.json": json.dumps({"company": "THE MILL", "date": "", "total": "RM 1,004.50"}),
    },
    "wikitables/csv.tar.gz": {"csv/1.csv": '"Song"\n"\\"Hi\\", \\\\o"\n'},
}
FILES = {
    "banking77/test.csv": 'text,category\n"Lost,\nsadly",lost_card\nFee?,Fees\n',
    "squad2/dev-v2.0.json": json.dumps({"data": [{"paragraphs": [{"context": "In Leeds.", "qas": QUESTIONS}]}]}),
    "wikitables/pristine-unseen-tables.tsv": 'id\tutterance\tcontext\ttargetValue\n0\t"which"?\tcsv/1.csv\ta|b\n',
    **{f"{Path(archive).parent}/{name}": text for archive, each in MEMBERS.items() for name, text in each.items()},
    "bfcl/BFCL_v4_simple_python.json": lines(ASKED | {"id": "s"}),
    "bfcl/possible_answer/BFCL_v4_simple_python.json": lines(
        {"id": "s", "ground_truth": [{"trip.plan": {"km": [[2]]}}]}
    ),
    **{f"bfcl/{part}BFCL_v4_{name}.json": "" for part in ("", "possible_answer/") for name in ("multiple", "parallel")},
    "bfcl/BFCL_v4_irrelevance.json": lines(ASKED | {"id": "i", "question": [[{"content": "Sing."}]]}),
    "gsm_hard/gsmhardv2.jsonl": lines(
        *({"input": "Much?", "target": gold} for gold in (9099577.916666666, 2.0107e-06))
    ),
    "humaneval/HumanEval.jsonl.gz": gzip.compress(lines(TASK).encode()),
    "tatqa/tatqa_dataset_dev.json": json.dumps([REPORT]),
    "gsm8k/test.jsonl": lines(*({"question": f"Count {n}.", "answer": f"So.\n#### -{n},000"} for n in range(1, 41))),
    "bbh/snarks.json": json.dumps({"examples": [{"input": "Which?\n(A) x\n(B) y", "target": "(B)"}] * 101}),
    "bbh/navigate.json": json.dumps({"examples": [{"input": f"Home {n}?", "target": "No"} for n in range(120)]}),
    "deepmind_math/a/algebra__polynomial_roots.json": questions(("Factor x**2 - x.", "x*(x - 1)"), ("Solve.", "0, 1")),
    "deepmind_math/a/comparison__sort.json": questions(("Sort 1, 0.", "0, 1")),
    "deepmind_math/a/numbers__base_conversion.json": questions(("Convert.", "1e1")),
    "deepmind_math/a/polynomials__expand.json": questions(("Expand x*(x - 1).", "x**2 - x")),
    "game24/24.csv": "Rank,Puzzles\n" + "1,1 1 4 6\n" * 1001,
    "math/test/algebra/7.json": json.dumps(MATH),
    "math500/test.jsonl": lines({"problem": "Two?", "answer": "2", "unique_id": "test/algebra/1.json"}),
    "meta_prompting/CheckmateInOne.jsonl": lines({"input": "1. e4 g5 2. d4 f6 3.", "target": "Qh5#"}),
    "meta_prompting/word_sorting.jsonl": lines({"input": "Sort: b a", "target": "a b"}),
    "p3/puzzles.json": json.dumps([PUZZLE]),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A publisher's files, served on loopback and pinned there."""
    folder = tmp_path / "data"
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with Served(StaticFiles(directory=folder)) as server:
        pins = {
            name: Pin(hashlib.sha256((folder / name).read_bytes()).hexdigest(), f"{server.url}/{name}")
            for name in FILES
        }
        for archive, members in MEMBERS.items():
            sha256 = digest_of([text.encode() for text in members.values()])
            pins[archive] = Pin(sha256, f"{server.url}/{Path(archive).parent}/")
        monkeypatch.setattr(sroie, "RECEIPTS", 1)
        monkeypatch.setattr(data, "_pins", lambda: pins)
        yield folder


def test_a_download_is_checked_and_cached(folder, tmp_path):
    name, cached = "gsm8k/test.jsonl", tmp_path / "cache/hdflow/benchmarks/gsm8k/test.jsonl"
    (folder / name).write_text("changed")
    with pytest.raises(LabError, match="not the pinned"):
        Data().read(name)
    with pytest.raises(LabError, match="not the pinned version"):
        Data(folder).read(name)
    assert not cached.exists()

    (folder / name).write_text(FILES[name])
    Data().read(name)
    cached.write_text("damaged")
    Data().read(name)
    (folder / name).unlink()
    assert Data().read(name).decode() == FILES[name]
    cached.unlink()
    with pytest.raises(LabError, match="Cannot download"):
        Data().read(name)


@pytest.mark.asyncio(loop_scope="session")
@pytest.mark.parametrize(
    ("name", "index", "right", "wrong"),
    [
        ("gsm8k", 0, "-$1,000", "1000"),
        ("BBH", 0, "y", "(A)"),
        ("deepmind-math", 0, "(x - 1)x", "x^2 - x"),
        ("deepmind-math", 1, "1, 0", "1"),
        ("deepmind-math", 2, "[0, 1]", "1, 0"),
        ("deepmind-math", 3, "1E1", "10"),
        ("deepmind-math", 4, "-x + x^2", "x*(x - 1)"),
        ("game24", 0, "4 * 6 * 1 * 1", "4 * 6"),
        ("math", 0, "0.5", "1"),
        ("MATH-500", 0, "2.0", "3"),
        ("checkmate", 0, "3. Qh5", "Qg4"),
        ("word_sorting", 0, "a, b", "b a"),
        ("p3", 0, "7", "7.0"),
        ("GSM-Hard", 0, "9,099,577.92", "9099578"),
        ("GSM-Hard", 1, "0.00000201", "0"),
        ("TAT-QA", 0, "-12.60", "12.6"),
        ("TAT-QA", 0, "-$12,600,000", "-12.6 thousand"),
        ("TAT-QA", 0, "-0.0126 billion", "-12.6%"),
        ("TAT-QA", 1, "5.4794%", "5.5"),
        ("HumanEval", 0, "def halves(ns: List[int]):\n    return list(map(half, ns))", "def halves(ns): return ns"),
    ],
)
async def test_a_benchmark_loads_and_grades(folder, sandbox, name, index, right, wrong):
    problem = Selection([name], folder).problems()[index]
    assert "\n\nGive the final answer as " in problem.problem
    assert [await grade(problem, answer, sandbox) for answer in (right, wrong)] == [True, False]


def test_tasks_are_sent_as_a_user_would_send_them_and_survive_an_export(folder, hdflow_eval, tmp_path):
    hdflow_eval("banking77 sroie squad2 wikitables --export set.jsonl")
    ticket, _, receipt, where, when, table = read_problems(tmp_path / "set.jsonl")
    assert (ticket.problem, ticket.inputs["labels"], ticket.grader) == ("Lost,\nsadly", ["Fees", "lost_card"], "label")
    assert (receipt.problem, receipt.grader) == ("THE MILL\nTOTAL, RM 1,004.50", "json")
    assert json.loads(receipt.answer) == {"company": "THE MILL", "total": 1004.5}
    assert (where.inputs["documents"], where.answer, where.other_answers) == (["In Leeds."], "Leeds", ("in Leeds",))
    assert when.answer == NOT_FOUND
    assert table.inputs == {"files": [{"name": "table.csv", "content": 'Song\n"""Hi"", \\o"\n'}]}


def test_many_small_files_are_pinned_together_packed_or_not(folder):
    loose = Selection(["sroie"], folder).problems()
    shutil.make_archive(folder / "sroie/data", "gztar", folder / "sroie", "data")
    (folder / "sroie/data/box/000.csv").write_text("changed")
    assert Selection(["sroie"], folder).problems() == loose
    with pytest.raises(LabError, match="not the pinned"):
        Selection(["sroie"]).problems()


def test_math_reads_an_archive_too(folder):
    unpacked = Selection(["math"], folder).problems()
    shutil.make_archive(folder / "math/test", "gztar", folder / "math", "test")
    shutil.rmtree(folder / "math/test")
    assert Selection(["math"], folder).problems() == unpacked


def test_a_sample_is_even_seeded_and_nested(folder):
    def sample(size, seed=0):
        return Selection(["gsm8k", "bbh"], folder, subsets=["gsm*", "navigate"], sample=size, seed=seed).problems()

    assert Counter(problem.subject for problem in sample(30)) == {"gsm8k": 15, "bbh/navigate": 15}
    assert sample(30)[:9] == sample(9) != sample(9, seed=1)
    assert len(sample(1000)) == 160


def test_the_papers_selection_is_the_top_of_each_subject(folder):
    problems = Selection(["bbh", "game24"], folder, paper=True).problems()
    sizes = {"bbh/snarks": 100, "bbh/navigate": 100, "game24/easy": 100, "game24/medium": 100, "game24/hard": 1}
    assert Counter(problem.subject for problem in problems) == sizes
    assert problems[199].origin == "bbh/navigate 99"
    assert len({problem.id for problem in problems}) == len(problems)


def test_an_export_keeps_graders_and_leaves_out_what_is_excluded(folder, hdflow_eval, write_rows, tmp_path):
    write_rows([{"problem": "Sort 1, 0."}], "seen.jsonl")
    hdflow_eval("deepmind_math p3 --exclude seen.jsonl --export set.jsonl")
    graders = [problem.grader for problem in read_problems(tmp_path / "set.jsonl")]
    assert graders == ["factors", "set", "digits", "simplified", "puzzle"]


def test_only_puzzles_send_their_check_unasked(folder, hdflow_eval, server):
    server.script = lambda body: {"answer": None}
    assert "given the check of 1 of its 2" in hdflow_eval(f"p3 game24 --sample 2 --url {server.url} --out run")
    assert {"def sat" in body["problem"]: bool(body["check"]) for body in server.bodies} == {True: True, False: False}


@pytest.mark.parametrize(
    ("flag", "sent"),
    [
        ("", "assert halves([2, 4]) == [1, 2]\nassert halves([]) == []"),
        ("--no-check", "pass"),
        ("--with-check", f"{TASK['test']}\n\n\ncheck(halves)"),
    ],
)
def test_only_a_docstrings_examples_reach_the_service_unasked(folder, flag, sent):
    [problem] = Selection(["humaneval"], folder).problems()
    assert Settings(with_check={"--no-check": False, "--with-check": True}.get(flag)).sent_tests(problem) == sent


def test_halved_tests_are_shown_or_grade_and_never_both():
    asserts = ["candidate([9]) == [4]", "candidate([2]) == [1]", "candidate(ns) == ns", "len(candidate([])) == 0"]
    test = "def check(candidate):\n    ns = [0]" + "".join(f"\n    assert {each}, 'Oh'" for each in asserts)
    problem = humaneval.halved(TASK | {"test": test})
    assert problem.shown_tests == "assert halves([2]) == [1]"
    assert [each in problem.tests for each in asserts] == [True, False, True, True]
    assert humaneval.halved(TASK) == humaneval.task(TASK)


def test_a_table_keeps_its_cells(folder):
    assert "| --- | --- |\n| Jam \\| tea | $ 4 |\n\nChange?" in Selection(["tatqa"], folder).problems()[0].problem


def test_tool_calls_go_through_chat_completions(folder, hdflow_eval, make_stack, server, summary):
    stack = make_stack()
    made = [{"id": "c", "type": "function", "function": {"name": "trip_plan", "arguments": '{"km": [2.0]}'}}]
    stack.engine.script(default=lambda request: Reply(tool_calls=made))
    hdflow_eval(f"bfcl --url {stack.url} --mode direct --out run")

    assert {name: found["right"] for name, found in summary()["direct"]["subjects"].items()} == {
        "bfcl": 1,
        "bfcl/irrelevance": 0,
        "bfcl/simple": 1,
    }
    assert summary()["direct"]["completion_tokens"] == stack.engine.usage.completion_tokens / 2
    assert stack.engine.requests[0].body["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"type": {}, "km": {"type": "array", "items": {"type": "number"}}},
    }

    hdflow_eval("bfcl --export set.jsonl")
    server.script = lambda body: completion("I cannot.")
    hdflow_eval(f"set.jsonl --openai-url {server.url}/v1 --openai-name peer --out run")
    assert [summary()["peer"]["paired"][name] for name in ("gained", "lost")] == [1, 1]
    assert all(body["tools"] for body in server.bodies)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the publishers' files are not in ../shared/data")
@pytest.mark.parametrize(
    ("name", "split", "size"),
    [
        ("bbh", "test", 6511),
        ("game24", "eop", 100),
        ("gsm8k", "test", 1319),
        ("p3", "eop", 1009),
        ("sonnets", "test", 250),
        ("bfcl", "test", 1040),
        ("gsm_hard", "test", 1319),
        ("humaneval", "test", 164),
        ("humaneval", "halved", 164),
        ("tatqa", "dev", 718),
        ("banking77", "test", 3080),
        ("sroie", "all", 626),
        ("squad2", "dev", 6078),
        ("wikitables", "test", 4344),
    ],
)
def test_the_pins_are_the_publishers_files(name, split, size):
    assert len(list(BENCHMARKS[name].load(Data(SHARED), split))) == size
