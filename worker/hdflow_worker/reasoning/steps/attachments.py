"""Makes a job's files and pasted tables ready for its programs, and puts them in its prompt."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import count

from hdflow.errors import JobError
from hdflow.files import MOST_FILES, File
from hdflow.job import Job
from hdflow.material import texts_by_name
from hdflow.request import SolveRequest
from hdflow.result import Notice
from hdflow_worker.reasoning.reading.locating import Excerpt
from hdflow_worker.reasoning.reading.pasted import tables_in
from hdflow_worker.reasoning.runtime.conversation import background, with_instructions, with_text_above
from hdflow_worker.reasoning.runtime.resources import Resources
from hdflow_worker.reasoning.runtime.sources import NotRead, Source, sources_of
from hdflow_worker.reasoning.runtime.task import Prompt
from hdflow_worker.reasoning.steps.showing import Showing

# What the sandbox takes with a program.
MOST_PREPARED_FILES = 32
MOST_PREPARED_BYTES = 11 * 2**20

Attachment = tuple[Source, slice | None]
"""With where it stands in the problem, if it was pasted."""


async def prompt_for(job: Job, resources: Resources) -> Prompt:
    request = job.request
    messages = job.chat.messages if job.chat else [{"role": "user", "content": request.problem}]
    if request.instructions:
        messages = with_instructions(messages, request.instructions)
    instructions, history = background(messages)
    texts = texts_by_name(request.documents) if request.documents else {None: request.problem}
    prompt = Prompt(
        request.problem,
        messages,
        instructions,
        history,
        examples=resources.hints.examples,
        texts=tuple(Excerpt(name, text) for name, text in texts.items()),
    )
    has_programs = request.mode in ("slow", "hybrid") or (request.mode in ("auto", "eop") and request.options.python)
    places = await _places(request.problem) if has_programs else []
    if not request.files and not places:
        return prompt
    attachments, notices = await _prepared(request, resources, places)
    showing = Showing(resources, has_programs, f"{instructions}\n{request.problem}")
    problem, end = "", 0
    for source, place in attachments:
        if place:
            problem += request.problem[end : place.start] + showing.paste(source, request.problem[place])
            end = place.stop
        else:
            await showing.attach(source)
    if showing.too_long and not has_programs:
        raise refusal(showing.too_long, "Use `auto` with `python`, whose programs read all of it, or send a part.")
    return replace(
        prompt,
        problem=showing.above + problem + request.problem[end:],
        messages=with_text_above(messages, showing.relayed) if showing.relayed else messages,
        files=tuple(file for source, _ in attachments for file in source.reading.files),
        openers="\n".join(showing.openers),
        pasted="\n".join(showing.pasted),
        shows_all=showing.shows_all,
        too_long=tuple(showing.too_long),
        notices=tuple(notices),
        sources=tuple(source for source, _ in attachments),
    )


def refusal(titles: Sequence[str], advice: str) -> JobError:
    message = f"The model cannot be shown all of {', '.join(titles)}: it is too long for the context, or is not text."
    return JobError("context_length_exceeded", f"{message} {advice}", "files")


async def _places(problem: str) -> list[slice]:
    """The longest tables, in the problem's order."""
    if problem.count("\n") < 2:
        return []
    places = await asyncio.to_thread(lambda: list(tables_in(problem)))
    longest = nlargest(MOST_FILES, places, key=lambda place: place.stop - place.start)
    return [place for place in places if place in longest]


async def _prepared(
    request: SolveRequest, resources: Resources, places: list[slice]
) -> tuple[list[Attachment], list[Notice]]:
    """Raises if a file cannot be read. A pasted table that cannot be read stays text in the problem."""
    given, problem = request.files, request.problem
    taken = {file.name for file in given}
    names = (name for at in count(1) if (name := f"table{at if at > 1 else ''}.csv") not in taken)
    files = [*given, *(File(name=next(names), content=problem[place]) for place in places)]
    around = zip([0, *(place.stop for place in places)], [*(place.start for place in places), None], strict=True)
    try:
        sources = await sources_of(resources, files, "".join(problem[start:end] for start, end in around))
    except NotRead as failure:
        if given:
            raise JobError("invalid_file", f"{failure.name} cannot be read. {failure.why}", "files") from None
        return [], [Notice(code="table_not_read", message=f"The pasted tables stay text. {failure.why}")]
    attachments, notices = [], []
    for source, place in zip(sources, [None] * len(given) + [*places], strict=True):
        if not (error := source.reading.error):
            attachments.append((source, place))
        elif place:
            notices = [Notice(code="table_not_read", message=f"A pasted table stays text, and is no file. {error}")]
        else:
            raise JobError("invalid_file", f"{source.file.name} cannot be read. {error}", "files")
    ready = [file for source in sources for file in source.reading.files]
    if len(ready) > MOST_PREPARED_FILES:
        raise JobError("invalid_file", f"The files hold more than {MOST_PREPARED_FILES} tables.", "files")
    if sum(len(file.content) * 3 // 4 for file in ready) > MOST_PREPARED_BYTES:
        raise JobError("invalid_file", f"In UTF-8 the files have more than {MOST_PREPARED_BYTES:,} bytes.", "files")
    return attachments, notices
