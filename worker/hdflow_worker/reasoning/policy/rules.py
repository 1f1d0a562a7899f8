"""A policy's numbers, as its JSON file holds them.

Each candidate gets a score, and so does "none of them is right". A softmax turns the scores into chances.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hdflow.result import ScoredKind
from hdflow_worker.reasoning.policy.votes import Kind, Offer

SHIPPED = Path(__file__).with_name("shipped")
MAX_FILE_BYTES = 2**20

Weight = Annotated[float, Field(ge=-100, le=100)]
Chance = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class MethodRules(Part):
    trust: Weight
    """Added to the score of a candidate that the method gave."""
    skill: Positive
    """How often it is right where trials disagree, as a multiple of how often a quick trial is."""
    cost: Positive
    """Its tokens, as a multiple of a quick trial's."""
    tokens: Positive | None = None
    """Its usual tokens, if they were measured."""
    logprob: float | None = None
    """Its usual log-probability, if that was measured."""


class CandidateWeights(Part):
    """A candidate's score. Its votes, and their distinct methods and kinds, count by their logarithms. Its trials'
    length and log-probability count against their methods' usual ones."""

    votes: Weight
    methods: Weight
    kinds: Weight
    guessable: Weight
    guessable_votes: Weight
    length: Weight
    logprob: Weight
    long_numbers: Weight = 0
    """For a program and against words where the problem's numbers are long, and the other way where they are short."""
    lone_thinking: Weight = 0
    """Thinking that sides with no other trial."""
    small_model: Weight
    """For the larger model: the chance that the small one gave it."""


class NoneWeights(Part):
    """The score of "no candidate is right"."""

    base: Weight
    votes: Weight
    disagreement: Weight
    """Methods that disagree mark a hard problem, even once most of them agree."""
    blanks: Weight
    """Trials that gave no answer."""
    length: Weight
    choices: Weight
    """1 over the number of options."""
    small_model: Weight


class GainWeights(Part):
    """The log-odds that one more quick trial turns a wrong answer into a right one."""

    base: Weight
    doubt: Weight
    lead: Weight
    trials: Weight
    none: Weight
    guessable: Weight


class Rules(Part):
    """How to judge and buy one model's trials."""

    model: str | None = None
    """The model that they were fitted to."""
    worth: Positive
    """How many quick trials a right answer is worth, at medium effort."""
    candidate: CandidateWeights
    none: NoneWeights
    gain: GainWeights
    methods: dict[str, MethodRules] = Field(default_factory=dict)
    kinds: dict[Kind, MethodRules] = Field(min_length=4)
    """For the methods that `methods` does not name."""

    def of(self, method: Offer) -> MethodRules:
        return self.methods.get(method.name) or self.kinds[method.kind]

    def suits(self, model: str) -> bool:
        """False if they were fitted to another model. Engines add folders and quantisations to a model's name."""
        ours, theirs = (re.sub(r"[\W_]", "", name.rpartition("/")[2].lower()) for name in (self.model or "", model))
        return ours in theirs or theirs in ours


class Policy(Part):
    version: Literal[1]
    name: str
    problems: int = Field(ge=0)
    """How many it was fitted on."""
    verify_from: Chance
    """The confidence from which agreement between methods verifies an answer."""
    pass_up_below: Chance
    """The confidence under which a problem goes to the larger model."""
    drafts_before_keeping: int = Field(0, ge=0)
    """Where there is a larger model, the trials that are made before an answer is kept from it."""
    small: Rules
    larger: Rules
    scores: dict[ScoredKind, dict[str, Weight]] | None = None
    """For each kind of scored task, each feature's weight in the log-odds that a value is right."""

    def to_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"


def read_policy(path: Path) -> Policy:
    """Raises `ValueError`, with a message for the user, or `OSError`."""
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is not a policy: it has over {MAX_FILE_BYTES:,} bytes.")
    try:
        return Policy.model_validate_json(content.decode("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["loc"] != ("version",))
        place = ".".join(map(str, fault["loc"]))
        reason = f"`{place}`: {fault['msg']}" if place else fault["msg"]
        raise ValueError(f"{path} is not a policy of version 1 ({reason}). `hdflow calibrate` writes one.") from None


@cache
def shipped_policy(name: str = "general") -> Policy:
    """The policy that comes with the package for a model profile, or else the general one."""
    scores = json.loads(_shipped(SHIPPED / "scores", name).read_bytes())
    return read_policy(_shipped(SHIPPED, name)).model_copy(update={"scores": scores})


def _shipped(folder: Path, name: str) -> Path:
    paths = {path.stem: path for path in folder.glob("*.json")}
    return paths.get(name.lower(), paths["general"])
