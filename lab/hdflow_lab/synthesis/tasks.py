"""Step 1: descriptions of tasks, inspired by seed tasks or brainstormed by genre."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from pydantic import BaseModel

from hdflow_lab.problems import digest
from hdflow_lab.synthesis.seeds import MAX_TASK_CHARS
from hdflow_lab.synthesis.teachers import Reply, Teachers
from hdflow_worker import verdict_in

SEEDS_A_PROMPT = TASKS_A_PROMPT = 10
MIN_TASK_CHARS = 15
GENRES = (
    "logic puzzles",
    "number puzzles",
    "math puzzles",
    "relational puzzles",
    "crossword and word puzzles",
    "cipher puzzles",
    "sequence puzzles",
    "scheduling puzzles",
    "counting and probability puzzles",
    "spatial and path puzzles",
    "puzzles about games and strategy",
    "weighing and measuring puzzles",
)

_MARKER = re.compile(r"^(?:\d+[.)]|[-*\u2022])[ \t]+", re.MULTILINE)


class Task(BaseModel):
    text: str
    teacher: str
    genre: str | None = None
    seeds: list[str] | None = None

    @property
    def turn(self) -> int:
        """Depends on the text alone, so that a larger run replays a smaller one's calls."""
        return int(digest(self.text), 16)


@dataclass(frozen=True)
class Round:
    """One prompt for new tasks."""

    turn: int
    count: int
    genre: str | None = None
    seeds: list[str] | None = None


def rounds(tasks: int, seeds: Sequence[str], genres: Sequence[str], seed: int) -> list[Round]:
    """Half of the tasks come from seeds and half from genres. Every teacher gets every genre in time."""
    planned: list[Round] = []
    count = min(TASKS_A_PROMPT, ceil(tasks / 2))
    for number, start in enumerate(range(0, tasks, count)):
        turn, wanted = number // 2, min(count, tasks - start)
        if number % 2:
            lap, place = divmod(turn, len(genres))
            genre = random.Random(f"{seed} lap {lap}").sample(genres, len(genres))[place]
            planned.append(Round(turn, wanted, genre=genre))
        else:
            examples = random.Random(f"{seed} {turn}").sample(seeds, min(SEEDS_A_PROMPT, len(seeds)))
            planned.append(Round(turn, wanted, seeds=examples))
    return planned


async def invent(teachers: Teachers, round: Round) -> list[Task]:
    stage = "brainstorm" if round.genre else "seeded"
    reply = await teachers.ask(
        stage, round.turn, temperature=1, count=round.count, genre=round.genre, examples=round.seeds
    )
    texts = _items(reply)[: round.count]
    return [Task(text=text, teacher=reply.teacher, genre=round.genre, seeds=round.seeds) for text in texts]


async def screen(teachers: Teachers, task: Task) -> str | None:
    """Why the task is dropped, or None if it is fit."""
    reply = await teachers.ask("screen", task.turn, task=task.text)
    return {True: None, False: "trivial or ambiguous", None: "no readable verdict"}[verdict_in(reply.text)]


def _items(reply: Reply) -> list[str]:
    """A list's items, each with the indented lines below it. In a reply with no markers, each line is one."""
    items = _MARKER.split(reply.text)[1:] or reply.text.splitlines()
    whole = items if reply.is_whole else items[:-1]
    texts = (" ".join(re.split(r"\n\n(?=\S)", item)[0].replace("**", "").split()) for item in whole)
    return [text for text in texts if MIN_TASK_CHARS <= len(text) <= MAX_TASK_CHARS and not text.endswith(":")]
