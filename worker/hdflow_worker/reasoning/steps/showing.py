"""Decides how much of a job's files and pasted tables the prompts show, and in what words."""

from hdflow_worker.reasoning.runtime.fitting import room_for_reply
from hdflow_worker.reasoning.runtime.resources import Resources
from hdflow_worker.reasoning.runtime.sources import Source, View

SHOWN_CHARACTERS = 6000
SHOWN_LINES = 100
"""Up to these, reading a table finds what a program misses. Past either, a model loses its way in the rows."""
INSTRUCTION_TOKENS = 256
MOST_DOUBTS_SHOWN = 8


class Showing:
    """Shows each attachment whole where the context has room. Where a program can read a table, only a small one."""

    def __init__(self, resources: Resources, has_programs: bool, asked: str) -> None:
        self._resources, self._has_programs, self._asked = resources, has_programs, asked
        self._room_for_tables = SHOWN_CHARACTERS
        self.above = ""
        """What our prompts have above the problem."""
        self.relayed = ""
        """The same for the caller's own conversation, which no program helps."""
        self.openers: list[str] = []
        self.pasted: list[str] = []
        self.too_long: list[str] = []
        self.shows_all = True

    async def attach(self, source: Source) -> None:
        for view in source.reading.views:
            title = _title(source, view)
            whole = view.whole if view.whole is not None and await self._fits(view.whole) else None
            if whole is None:
                self.too_long.append(title)
            self.relayed += f"{_described(title, view, whole)}\n\n"
            if whole is not None and self._has_programs and view.is_table and not self._takes(whole):
                whole = None
            self.shows_all &= whole is not None
            described = _described(title, view, whole)
            if self._has_programs and whole is None:
                described += f"\n{_opener(view)}"
            elif self._has_programs:
                self.openers.append(_opener(view))
            self.above += f"{described}\n\n"

    def paste(self, source: Source, as_typed: str) -> str:
        views = [(_title(source, view), view) for view in source.reading.views]
        if not self._takes(as_typed):
            self.shows_all = False
            return "\n\n".join(f"{_described(name, view, None)}\n{_opener(view)}" for name, view in views)
        for name, view in views:
            columns = view.sample.partition("\n")[0]
            self.pasted += [
                f"The table with the columns {columns} is also the file {name}.",
                *_remarks(view),
                _opener(view),
            ]
        return as_typed

    async def _fits(self, text: str) -> bool:
        model = self._resources.model
        wanted = min(self._resources.call_tokens, (await model.served()).context_length // 4) + INSTRUCTION_TOKENS
        turn = {"role": "user", "content": f"{self.relayed}{text}\n{self._asked}"}
        return await room_for_reply(model, [turn], wanted) >= wanted

    def _takes(self, table: str) -> bool:
        if len(table) > self._room_for_tables or table.count("\n") >= SHOWN_LINES:
            return False
        self._room_for_tables -= len(table)
        return True


def _described(title: str, view: View, whole: str | None) -> str:
    shown = f":\n{whole}" if whole is not None else f" starts:\n{view.sample}\n…" if view.sample else "."
    return "\n".join([f"The file {title} ({view.size}){shown}", *_remarks(view)])


def _remarks(view: View) -> list[str]:
    return [*view.notes, *(doubt.text for doubt in view.doubts[:MOST_DOUBTS_SHOWN])]


def _opener(view: View) -> str:
    return f"A program reads it with `{view.opener}`, and never types its contents."


def _title(source: Source, view: View) -> str:
    return (view.file or source.file.name) + (f", sheet {view.sheet}" if view.sheet else "")
