"""Puts a job's documents and examples in its prompt. Documents that do not fit the context are read in parts."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from hdflow.errors import JobError
from hdflow.result import Notice
from hdflow_worker.reasoning.reading.locating import Excerpt, coverage
from hdflow_worker.reasoning.runtime.budget import OutOfTokens
from hdflow_worker.reasoning.runtime.context import Context
from hdflow_worker.reasoning.runtime.conversation import with_text_above
from hdflow_worker.reasoning.runtime.fitting import room_for_reply
from hdflow_worker.reasoning.runtime.parallel import run_all
from hdflow_worker.reasoning.runtime.stages import SIFT
from hdflow_worker.reasoning.runtime.task import Prompt
from hdflow_worker.reasoning.steps.asides import yes_odds

OWN_TOKENS = 320
"""For a template's own words."""
PARTS_KEPT = 4
"""About so many parts fill the context."""
OVERLAP = 1 / 10
LEAST_ROOM_TOKENS = 128
WIDTH = 4
BREAK = re.compile(r".*(?:\n|[.?!] |。)|.*\s", re.DOTALL)


async def with_documents(context: Context) -> Context:
    """Examples give way first, the least alike before the others."""
    prompt, has_documents = context.prompt, context.request.documents is not None
    if not (has_documents or prompt.examples or context.answer.labels):
        return context
    texts: Sequence[Excerpt] = prompt.texts if has_documents else ()
    while prompt.examples and not await _fits(context, _showing(prompt, texts)):
        prompt = replace(prompt, examples=prompt.examples[1:])
    if context.answer.labels and await _room(context, context.answer.scored_note, OWN_TOKENS) < OWN_TOKENS:
        message = "The labels do not fit the model's context. Shorten their descriptions, or choose a group first."
        raise JobError("context_length_exceeded", message, "labels")
    if texts and not await _fits(context, _showing(prompt, texts)):
        texts, prompt = await _sifted(context, prompt, texts)
    return _given(context, _showing(prompt, texts))


async def _sifted(context: Context, prompt: Prompt, texts: Sequence[Excerpt]) -> tuple[list[Excerpt], Prompt]:
    """The model reads every part, and says in one token whether it bears on the request. The likeliest are kept."""
    length = (await context.resources.model.served()).context_length
    if (room := await _room(context, _text(context, prompt), length) - await _spare(context)) < LEAST_ROOM_TOKENS:
        message = "The problem and its instructions leave the model's context no room for the documents."
        raise JobError("context_length_exceeded", message, "documents")
    parts = [part for text in texts for part in await _parts(context, text, room // PARTS_KEPT)]
    said: dict[Excerpt, float] = {}
    context.journal.parts = len(parts)

    async def sift(part: Excerpt, trial: str) -> None:
        if context.journal.usage.completion_tokens + WIDTH < context.budget.limit / 2:
            said[part] = await yes_odds(_given(context, _showing(prompt, [part])), SIFT, trial)
            context.journal.parts_read += 1

    with suppress(OutOfTokens):
        await run_all((sift(part, f"part-{number}") for number, part in enumerate(parts, 1)), WIDTH)
    kept: list[Excerpt] = []
    for part in sorted(parts, key=lambda part: -said.get(part, 0) - coverage(context.request.problem, part.text)):
        if not await _fits(context, _showing(prompt, [*kept, part])):
            break
        kept.append(part)
    message = (
        f"The documents do not fit the model's context. It read {len(said)} of their {len(parts)} parts, "
        f"and answered from the {len(kept)} that bear most on the problem."
    )
    notices = (*prompt.notices, Notice(code="read_in_parts", message=message))
    lacks_a_part = any(said.get(part, 0) >= 0 for part in parts if part not in kept)
    return [part for part in parts if part in kept], replace(prompt, notices=notices, lacks_a_part=lacks_a_part)


async def _parts(context: Context, text: Excerpt, most_tokens: int, slack: int = 1) -> list[Excerpt]:
    if len(text.text.encode()) <= most_tokens * slack:
        return [text] if text.text.strip() else []
    tokens = await context.resources.model.count_tokens(text.text)
    if tokens <= most_tokens * slack:
        return [text]
    pieces = await asyncio.to_thread(list, _cut(text, max(1, len(text.text) * most_tokens // tokens)))
    # A table of figures, or another script, has several times the tokens of as much prose.
    return [part for piece in pieces for part in await _parts(context, piece, most_tokens, slack=2)]


def _cut(text: Excerpt, most_chars: int) -> Iterator[Excerpt]:
    """Between sentences if it can, and with an overlap, so that no short statement is parted."""
    start, whole = 0, text.text
    while len(whole) - start > most_chars:
        found = BREAK.match(whole, start + most_chars // 2, start + most_chars)
        end = found.end() if found else start + most_chars
        yield Excerpt(text.document, whole[start:end], start)
        overlap_from = end - int(most_chars * OVERLAP)
        start = whole.find(" ", overlap_from, end) + 1 or overlap_from
    yield Excerpt(text.document, whole[start:], start)


def _showing(prompt: Prompt, texts: Sequence[Excerpt]) -> Prompt:
    if not texts:
        return prompt
    is_lone = len(prompt.texts) == 1 and isinstance(prompt.texts[0].document, int)
    names = [
        "" if is_lone else f" {each.document + 1 if isinstance(each.document, int) else each.document}"
        for each in texts
    ]
    above = "".join(f"Document{name}:\n{each.text.strip()}\n\n" for name, each in zip(names, texts, strict=True))
    messages = with_text_above(prompt.messages, above)
    return replace(prompt, problem=above + prompt.problem, messages=messages, texts=tuple(texts))


def _given(context: Context, prompt: Prompt) -> Context:
    return replace(context, task=replace(context.task, prompt=prompt))


async def _fits(context: Context, prompt: Prompt) -> bool:
    spare = await _spare(context)
    return await _room(context, _text(context, prompt), spare) >= spare


def _text(context: Context, prompt: Prompt) -> str:
    return "\n".join([prompt.instructions, context.answer.note, prompt.solved, prompt.problem])


async def _spare(context: Context) -> int:
    """The tokens that are kept for our own words and for a reply."""
    length = (await context.resources.model.served()).context_length
    return min(context.resources.call_tokens, length // 4) + OWN_TOKENS


async def _room(context: Context, text: str, wanted: int) -> int:
    return await room_for_reply(context.resources.model, [{"role": "user", "content": text}], wanted)
