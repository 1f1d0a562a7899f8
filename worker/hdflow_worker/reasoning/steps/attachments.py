"""Makes a job's files and pasted tables ready for its programs, and decides how much of them the prompts show."""

import asyncio
import json
from dataclasses import dataclass
from itertools import count

from pydantic import BaseModel, TypeAdapter

from hdflow.errors import JobError
from hdflow.files import MOST_FILES, File
from hdflow.job import Message
from hdflow_worker.reasoning.reading.pasted import tables_in
from hdflow_worker.reasoning.runtime.context import Context

PREPARE = "from hdflow_sandbox.tables import main\nmain()"
REPORT = "report.json"
# Small files are read within a program's usual time.
LARGE_BYTES = 100_000
LARGE_TIMEOUT_S = 60
MOST_PREPARED_BYTES = 11 * 2**20
"""What the sandbox takes with a program."""

SHOWN_CHARACTERS = 2000
SHOWN_LINES = 40
"""Past either, a model that sees the rows miscounts them, and a program does better."""
SHOWN_WITHOUT_PROGRAMS = 6000


class View(BaseModel):
    """What the sandbox says of a table, or of a file that is not one."""

    size: str
    opener: str
    sample: str
    whole: str | None
    sheet: str | None
    notes: list[str]
    doubts: list[str]


class Reading(BaseModel):
    views: list[View] = []
    error: str | None = None


@dataclass
class Attachment:
    file: File
    reading: Reading
    place: slice | None
    """Where it stands in the problem, if it was pasted."""


async def attach(context: Context) -> None:
    request = context.request
    has_programs = request.mode in ("slow", "hybrid") or (request.mode in ("auto", "eop") and request.options.python)
    places = await _places(request.problem) if has_programs else []
    if not request.files and not places:
        return
    attachments = await _prepared(context, places)
    context.files = [attachment.file for attachment in attachments]
    showing = _Showing(has_programs)
    problem, end = "", 0
    for attachment in attachments:
        if place := attachment.place:
            problem += request.problem[end : place.start] + showing.pasted(attachment, request.problem[place])
            end = place.stop
    above = "".join(f"{showing.attached(each)}\n\n" for each in attachments if not each.place)
    context.problem = above + problem + request.problem[end:]
    context.shows_all = not showing.in_part
    if above:
        context.messages = with_text_above(context.messages, above)
    views = [(_title(each, view), view) for each in attachments for view in each.reading.views]
    if doubts := [f"{title}: {doubt}" for title, view in views for doubt in view.doubts]:
        context.warn("file_in_doubt", " ".join(doubts))
    if showing.in_part and not has_programs:
        advice = "Use `auto`, whose programs read all of it."
        context.warn("file_not_shown", f"The model saw only the start of {', '.join(showing.in_part)}. {advice}")


async def _places(problem: str) -> list[slice]:
    """The longest tables, in the problem's order."""
    if problem.count("\n") < 2:
        return []
    places = await asyncio.to_thread(lambda: list(tables_in(problem)))
    return sorted(
        sorted(places, key=lambda place: place.start - place.stop)[:MOST_FILES], key=lambda place: place.start
    )


async def _prepared(context: Context, places: list[slice]) -> list[Attachment]:
    """Raises if a file cannot be read. A pasted table that cannot be read stays text in the problem."""
    given = context.request.files
    taken = {file.name for file in given}
    names = (name for at in count(1) if (name := f"table{at if at > 1 else ''}.csv") not in taken)
    files = [*given, *(File(name=next(names), content=context.request.problem[place]) for place in places)]
    # Numbered, so that no file can stand in for a module that the readers import.
    numbered = await asyncio.to_thread(lambda: [File.of(str(at), file.data()) for at, file in enumerate(files)])
    timeout_s = LARGE_TIMEOUT_S if sum(len(file.content) for file in files) > LARGE_BYTES else None
    run = await context.evaluate(PREPARE, json.dumps([file.name for file in files]), timeout_s, files=numbered)
    returned = {file.name: file for file in run.files}
    if REPORT not in returned:
        name, why = (text.strip().rpartition("\n")[2] for text in (run.stdout, run.stderr))
        if not name:
            raise JobError("sandbox_error", f"The sandbox cannot read files: {why}")
        if given:
            raise JobError("invalid_file", f"{name} cannot be read. {why}", "files")
        context.warn("table_not_read", f"The pasted tables stay text. {why}")
        return []
    readings = TypeAdapter(list[Reading]).validate_json(returned[REPORT].data())
    attachments = []
    for file, sent, reading, place in zip(files, numbered, readings, [None] * len(given) + [*places], strict=True):
        if reading.error and not place:
            raise JobError("invalid_file", f"{file.name} cannot be read. {reading.error}", "files")
        if reading.error:
            context.warn("table_not_read", f"A pasted table stays text, and is no file. {reading.error}")
        else:
            ready = returned.get(sent.name, sent).model_copy(update={"name": file.name})
            attachments.append(Attachment(ready, reading, place))
    if sum(len(each.file.content) * 3 // 4 for each in attachments) > MOST_PREPARED_BYTES:
        raise JobError("invalid_file", f"In UTF-8 the files have more than {MOST_PREPARED_BYTES:,} bytes.", "files")
    return attachments


class _Showing:
    """Shows each attachment whole while there is room, and after that its start."""

    def __init__(self, has_programs: bool) -> None:
        self._has_programs = has_programs
        self._room = SHOWN_CHARACTERS if has_programs else SHOWN_WITHOUT_PROGRAMS
        self.in_part: list[str] = []

    def attached(self, attachment: Attachment) -> str:
        return "\n\n".join(self._described(attachment, view, view.whole) for view in attachment.reading.views)

    def pasted(self, attachment: Attachment, as_typed: str) -> str:
        [view] = attachment.reading.views
        if not self._takes(as_typed):
            return self._described(attachment, view, None)
        columns = view.sample.partition("\n")[0]
        told = f"This table is also the file {attachment.file.name}, with the columns {columns}"
        return "\n".join([as_typed, "", told, *self._advice(view), ""])

    def _described(self, attachment: Attachment, view: View, whole: str | None) -> str:
        title = _title(attachment, view)
        if whole is not None and self._takes(whole):
            shown = f":\n{whole}"
        else:
            self.in_part.append(title)
            shown = f" starts:\n{view.sample}\n…" if view.sample else "."
        return "\n".join([f"The file {title} ({view.size}){shown}", *self._advice(view)])

    def _advice(self, view: View) -> list[str]:
        opener = [f"A program reads it with `{view.opener}`, and never types its contents."]
        return [*view.notes, *view.doubts, *(opener if self._has_programs else [])]

    def _takes(self, text: str) -> bool:
        if len(text) > self._room or (self._has_programs and text.count("\n") >= SHOWN_LINES):
            return False
        self._room -= len(text)
        return True


def _title(attachment: Attachment, view: View) -> str:
    return attachment.file.name + (f", sheet {view.sheet}" if view.sheet else "")


def with_text_above(messages: list[Message], text: str) -> list[Message]:
    """A copy, with the text at the start of the last user turn."""
    at = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=None)
    if at is None:
        return [*messages, {"role": "user", "content": text}]
    content = messages[at].get("content") or ""
    longer = text + content if isinstance(content, str) else [{"type": "text", "text": text}, *content]
    return [*messages[:at], messages[at] | {"content": longer}, *messages[at + 1 :]]
