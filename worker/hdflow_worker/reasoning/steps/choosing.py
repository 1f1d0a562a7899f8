"""Has the model choose among a few texts, and says how likely it finds each."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import Any

from hdflow.events import Call
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.logprobs import Logprobs
from hdflow_worker.reasoning.runtime.stages import Stage

ALTERNATIVES = 20
"""The most that every engine gives."""
SAMPLES = 3
PREAMBLE_TOKENS = 12
"""For a model that nothing holds to the members, and which may begin with other words."""
MARKS = b'*"`:,['
"""What may stand before a member, in Markdown or in JSON, and share its first token."""
SCORED: dict[str, Any] = {"temperature": 0, "logprobs": True, "top_logprobs": ALTERNATIVES}


class Chances(dict[str, float]):
    samples = 0
    """How many they were counted from, where the engine gives no probabilities."""

    def smoothed(self, member: str) -> float:
        return smoothed(self[member], self.samples) if self.samples else self[member]


def smoothed(share: float, samples: int) -> float:
    """A few samples that agree are no certainty."""
    return (share * samples + 0.5) / (samples + 1) if share else 0.5 / (samples + 1) / 4


async def choose(context: Context, stage: Stage, trial: str, members: Sequence[str], **told: Any) -> Chances:
    """Each member's chance, or nothing if the model names none. It writes only enough to tell the members apart."""
    served = await context.resources.model.served()
    # A constraint leaves no room for thinking.
    thinks = context.steering.thought(stage, served.habits.profile).expected
    is_held = served.can_choose and not thinks
    held = {"choice": list(members)} if is_held else {}
    spellings = sorted(map(str.lower, members) if _folding(members) is bytes.lower else members)
    # No token is shorter than a byte.
    tokens = max((len(_telling(*pair).encode()) for pair in pairwise(spellings)), default=1)
    tokens += 0 if is_held else PREAMBLE_TOKENS + max(map(len, spellings))
    told["most_tokens"] = tokens
    # After thinking, the probabilities only repeat its conclusion.
    calls = [await context.ask(stage, trial, fields={} if thinks else held | SCORED, **told)]
    member, start = _named(calls[0], members, is_held)
    if member and not thinks and (logprobs := Logprobs.of_span(calls[0], start)):
        return Chances(chances_of(logprobs, members, member))
    with suppress(OutOfTokens):
        for number in range(2, 1 + (1 if thinks else SAMPLES)):
            calls.append(await context.ask(stage, f"{trial}-{number}", sampled=True, fields=held, **told))
    named = Counter(filter(None, (_named(call, members, is_held)[0] for call in calls)))
    chances = Chances({member: named[member] / named.total() for member in members if named})
    chances.samples = named.total()
    return chances


def _telling(earlier: str, later: str) -> str:
    """As much of the later text as tells it from the earlier."""
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(earlier, later, strict=False))
    return later[: len(list(shared)) + 1]


def _named(call: Call, members: Sequence[str], is_held: bool) -> tuple[str | None, int]:
    """The member that the reply names first, and where."""
    reply = call.reply.strip()
    if is_held and reply and (begun := [member for member in members if member.lstrip().startswith(reply)]):
        return min(begun, key=len), 0
    longest_first = sorted(members, key=len, reverse=True)
    pattern = "|".join(f"({re.escape(member)})" for member in longest_first)
    whole = rf"(?<!\w)(?:{pattern})(?!\w)"
    found = re.search(whole, call.reply, re.IGNORECASE)
    if found and found[0] not in members and call.reply[: found.start()].strip():
        # "This is a B" does not name A.
        found = re.search(whole, call.reply) or found
    return (longest_first[(found.lastindex or 1) - 1], found.start()) if found else (None, 0)


def chances_of(logprobs: Logprobs, members: Sequence[str], named: str) -> dict[str, float]:
    """At each token, shares out what is left among the members that its alternatives lead to.

    Members that part only after a token which the model did not write get equal shares of it. If the tokens spell
    the one that it `named` in another way, as with escapes, it has their joint chance and stays the likeliest.
    """
    chances, written, left, live = dict.fromkeys(members, 0.0), b"", 1.0, list(members)
    fold, firsts = _folding(members), {member.encode().lstrip()[:1] for member in members}
    dress = b" \n" + MARKS.translate(None, b"".join(firsts))
    spelt = {member: fold(member.encode()).lstrip(dress) for member in members}
    for step in logprobs.tokens:
        if not (written + step.token).strip(dress):
            continue
        before, spellings = fold(written).lstrip(dress), {member: spelt[member] for member in live}
        leads = {token: _led_to(before, fold(written + token).lstrip(dress), spellings) for token in step.alternatives}
        if len(live) == 1:
            break
        if named not in leads[step.token]:
            own = math.exp(logprobs.joint)
            return dict.fromkeys(members, min(own / 2, (1 - own) / (len(members) - 1))) | {named: own}
        # Some engines give the probabilities of all tokens, and others only of those that a constraint allows.
        weights = {token: math.exp(step.alternatives[token] - step.logprob) for token in leads if leads[token]}
        unit = left / sum(weights.values())
        for token in weights.keys() - {step.token}:
            for member in leads[token]:
                chances[member] += unit * weights[token] / len(leads[token])
        written, left, live = written + step.token, unit, leads[step.token]
    ended = [member for member in live if spelt[member].strip() == fold(written).lstrip(dress).strip()] or live
    return {member: chance + (left / len(ended) if member in ended else 0) for member, chance in chances.items()}


def _led_to(before: bytes, text: bytes, spelt: Mapping[str, bytes]) -> list[str]:
    """The members that a token goes on with, or else the longest that ends before it or within it."""
    if going_on := [member for member, spelling in spelt.items() if text != before and spelling.startswith(text)]:
        return going_on
    passed = (member for member, spelling in spelt.items() if text.startswith(spelling))
    ended = [each for each in passed if spelt[each] == before or not text[len(spelt[each]) :][:1].isalnum()]
    return sorted(ended, key=len)[-1:]


def _folding(members: Sequence[str]) -> Callable[[bytes], bytes]:
    """Case counts only where it tells two members apart."""
    return bytes.lower if len({member.encode().lower() for member in members}) == len(members) else bytes
