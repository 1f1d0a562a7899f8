import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hdflow_lab.problems import Problem, digest
from hdflow_lab.synthesis.duplicates import Seen
from hdflow_lab.synthesis.overlap import overlaps, questions
from hdflow_lab.synthesis.seeds import big_bench, read_seeds
from hdflow_lab.synthesis.tasks import GENRES, rounds
from tests.support import Reply, ScriptedEngine, eventually, free_port

DATA = Path(__file__).parents[4] / "shared" / "data"
SEEDS = [f"Seed task {number} of the people" for number in range(12)]
YES, NO = "FINAL ASSESSMENT: YES", "FINAL ASSESSMENT: NO"
ORCHARD = "An orchard has 14 rows of 9 pear trees, and a storm fells a third of them. How many trees still stand?"


def fresh(request, kind="Problem", number=0):
    """A text that is like no other, and the same for the same request."""
    return f"{kind} " + " ".join(digest(request.prompt, request.body["seed"], number, word) for word in range(4))


def listed(request):
    return "\n".join(f"{number}. {fresh(request, 'Task', number)}" for number in range(1, 11))


@pytest.fixture
def start_teacher():
    engines = []

    def start():
        engines.append(ScriptedEngine().start())
        engines[-1].script(seeded=listed, brainstorm=listed, screen=YES, write=fresh, validate=YES)
        return engines[-1]

    yield start
    for engine in engines:
        engine.stop()


@pytest.fixture
def teacher(start_teacher):
    return start_teacher()


@pytest.fixture
def synth(teacher, tmp_path):
    (tmp_path / "seeds.txt").write_text("\n".join(SEEDS))
    return f"synth --model-url {teacher.url} --seeds seeds.txt --out made"


def test_each_step_of_the_funnel_drops_what_it_should(hdflow, synth, teacher, write_rows, rows, tmp_path):
    paths = "Given a map of towns and the roads between them, find the shortest trip that visits every town"
    write_rows([{"problem": ORCHARD}], "test.jsonl")
    teacher.script(
        seeded=f"Sure:\n1. **Trips**:\n   {paths}\n2) {SEEDS[3].upper()}!\n3. Name the capital of a land\n\nEnjoy!",
        brainstorm=f"- {paths} once\n- Crack a code from three guesses\n- Muse upon the meaning of life",
        screen=lambda request: NO if "capital" in request.prompt else "Hm." if "Muse" in request.prompt else YES,
        write=["Problem: Good one?\nSolution: 5", "Good one?", "Vague one?", "Hopeless one?", "Endless one?", ORCHARD],
        solve=lambda request: "FINAL ANSWER: " + ("UNSOLVABLE" if "Endless" in request.prompt else "7"),
        validate=lambda request: f"It lacks a fact. {NO}" if re.search("Vague|Hopeless", request.prompt) else YES,
        rewrite=lambda request: "Mended one?" if "Vague" in request.prompt else "Hopeless again?",
    )

    output = hdflow(f"{synth} --tasks 6 --avoid test.jsonl --concurrency 1")

    counts = json.loads((tmp_path / "made/funnel.json").read_text())["counts"]
    assert list(counts.values()) == [6, 4, 2, 6, 5, 3, 3, 2]
    assert all(f"{count}  {step}" in output for step, count in counts.items())
    good, mended = rows("made/problems.jsonl")
    assert (good["problem"], good["teacher_answer"], good["source"]) == ("Good one?", "7", "synth/seeded")
    assert "answer" not in good
    assert good["task"]["text"] == f"Trips: {paths}"
    assert len(set(good["task"]["seeds"])) == 10
    assert all(seed in teacher.requests[0].prompt for seed in good["task"]["seeds"])
    assert (mended["problem"], mended["rewritten_from"]) == ("Mended one?", "Vague one?")
    rewrites = [request.prompt for request in teacher.requests if request.stage == "rewrite"]
    assert len(rewrites) == 3
    assert "It lacks a fact." in rewrites[0]
    assert [row["dropped"] for row in rows("made/dropped.jsonl")] == [
        *["near-duplicate"] * 2,
        "trivial or ambiguous",
        "no readable verdict",
        "near-duplicate",
        *["invalid"] * 2,
        "overlaps test.jsonl, line 1",
    ]


def test_a_reply_that_is_cut_off_gives_only_its_whole_items(hdflow, synth, teacher, rows):
    cut = Reply("1. Order five runners from clues\n2. Find the one coin that is lig", finish_reason="length")
    teacher.script(seeded=cut, brainstorm="", write=[Reply("A train leaves", finish_reason="length"), fresh])

    hdflow(f"{synth} --tasks 4 --avoid none")

    assert [row["task"]["text"] for row in rows("made/problems.jsonl")] == ["Order five runners from clues"] * 2


def test_teachers_share_the_work_and_get_only_their_own_key(hdflow, synth, teacher, start_teacher, rows):
    other = start_teacher()
    both = f"{synth} --model-url {other.url} --model a --model b --tasks 31 --avoid none --model-api-key k"
    for engine in (teacher, other):
        engine.script(seeded=lambda request: fresh(request, "Task"), brainstorm=lambda request: fresh(request, "Task"))

    hdflow(both, says="one --model-api-key for each --model-url")
    hdflow(f"{both} --model-api-key ''")

    made = {(row["source"], row["task"]["teacher"]) for row in rows("made/problems.jsonl")}
    assert made == {(f"synth/{way}", name) for way in ("seeded", "brainstormed") for name in "ab"}
    assert {request.headers.get("authorization") for request in teacher.requests} == {"Bearer k"}
    assert {request.headers.get("authorization") for request in other.requests} == {None}
    hdflow(f"{synth} --model a --tasks 31 --avoid none", says="has the replies of b, which would be replayed")


def test_resumes_after_a_kill_with_nothing_lost_or_repeated(hdflow, synth, teacher, rows, tmp_path):
    command = f"{synth} --tasks 2 --avoid none --concurrency 2"
    teacher.script(validate=[YES, YES, Reply(YES, stall_after=1)])
    with subprocess.Popen([sys.executable, "-m", "hdflow_cli", *command.split()], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: len(teacher.stalled) == 2)
            hdflow(command, says="Another `hdflow` command is writing")
        finally:
            process.kill()
    with (tmp_path / "made/calls.jsonl").open("a") as calls:
        calls.write('{"key": "torn')
    teacher.script(validate=YES)

    hdflow(command)

    answered = [json.dumps(request.body) for request in teacher.requests if request.finished]
    assert len(answered) == len(set(answered)) == 2 + 2 + 6 + 6 + 6
    hdflow(f"{command} --out unbroken")
    assert rows("made/problems.jsonl") == rows("unbroken/problems.jsonl")


def test_a_passing_fault_is_retried_and_a_refused_prompt_skipped(hdflow, synth, teacher, rows):
    teacher.script(screen=[Reply(status=429), YES, Reply("Filtered.", status=400)])

    output = hdflow(f"{synth} --tasks 2 --avoid none --concurrency 1")

    assert "Filtered." in output
    assert len(rows("made/problems.jsonl")) == 3


def test_faults_are_named_before_any_call(hdflow, synth, teacher, write_rows, tmp_path):
    write_rows([{"task": "Fine"}, {"note": "no task"}], "seeds.jsonl")
    hdflow(f"{synth} --seeds seeds.jsonl", says="seeds.jsonl, line 2: it has no text under `task`")
    hdflow(f"{synth} --avoid gsm9k", says="gsm9k is no file")
    hdflow(f"{synth} --avoid none --model-url http://127.0.0.1:{free_port()}/v1", says="Cannot reach the teacher")
    write_rows([{"problem": "Mine"}])
    hdflow(f"{synth} --avoid none --out .", says="did not write")
    assert not teacher.requests


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.txt", "\ufeffOne, two\r\n\r\n Three \r\n"), ("a.csv", "My tasks\nId;Task\n1;One, two\n2;Three")],
)
def test_reads_seeds_as_people_save_them(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert read_seeds(tmp_path / name) == ["One, two", "Three"]


def test_a_larger_run_begins_as_a_smaller_one_and_covers_every_genre():
    large = rounds(245, SEEDS, GENRES, seed=0)
    assert large[:4] == rounds(40, SEEDS, GENRES, seed=0)
    assert sum(each.count for each in large) == 245
    assert {each.genre for each in large} == {None, *GENRES}


def test_one_changed_word_is_a_duplicate_and_a_shared_opening_is_not():
    draw = random.Random(0)
    texts = [f"The solver is given {' '.join(str(draw.random())[2:] for _ in range(21))}" for _ in range(50)]
    seen = Seen()
    assert all(map(seen.is_new, texts))
    assert not any(seen.is_new(text.replace("solver", "player")) for text in texts)


def test_overlap_survives_a_preface_or_a_cut_but_needs_more_than_a_phrase():
    copies = [f"Here is a puzzle for a rainy day on the farm. {ORCHARD.upper()}", ORCHARD[:60], "what is 2+3"]
    others = ["An orchard has 14 rows of 9 pear trees. If each bears 30 pears, how many crates of 12 are filled?"]
    avoided = [Problem(problem=ORCHARD, origin="x"), Problem(problem="What is 2 + 3?", origin="y")]
    assert overlaps([*copies, *others, "What is 2 * 3?"], avoided) == dict(zip(copies, "xxy", strict=True))


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the benchmark data in ../shared/data")
def test_with_the_publishers_files():
    assert len(big_bench(DATA)) == 214
    test, train = (
        json.loads((DATA / f"gsm8k/{split}.jsonl").read_text().split("\n")[0]) for split in ("test", "train")
    )
    found = overlaps([test["question"], train["question"]], questions(["gsm8k"], DATA))
    assert found == {test["question"]: "gsm8k:test 0"}
