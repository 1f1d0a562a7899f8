"""Shows a job in a terminal. A model's words only ever go into `Text`, so they are never read as markup."""

import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from hdflow.events import Asking, Call, Delta, Event, Plan, Program, Proposed, Routed, Started, Verdict
from hdflow.result import Result
from hdflow_cli.terminal import printable

MOST_CALLS_SHOWN = 6
MOST_ALTERNATIVES = 2
TAIL_CHARS = 400
JUDGES = {"check": "the check", "agreement": "agreement", "self": "the model itself"}


@dataclass
class Writing:
    """A call that is under way."""

    label: str
    tail: str = ""
    pieces: int = 0
    """About one for each token. The engine's count comes when the call ends."""


class Progress:
    """Each finished step is a line that stays. Below them, the calls under way are redrawn."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._began = time.monotonic()
        self._state = "queued"
        self._tokens = 0
        self._writing: dict[int, Writing] = {}
        self._spinner = Spinner("dots", style="cyan")
        self._live = Live(console=console, get_renderable=self._under_way, refresh_per_second=8, transient=True)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def add(self, event: Event) -> None:
        match event:
            case Started():
                self._state = "thinking"
                self._writing.clear()
            case Asking():
                self._writing[event.call] = Writing(_label(event))
            case Delta() if writing := self._writing.get(event.call):
                writing.tail = (writing.tail + event.reasoning + event.text)[-TAIL_CHARS:]
                writing.pieces += 1
            case Call():
                self._writing.pop(event.call, None)
                self._tokens += event.usage.completion_tokens
            case Routed() if self._state == f"{event.route} route":
                return  # Only the reason changed, and the result will give it.
            case Routed():
                self._state = f"{event.route} route"
        if line := _step(event):
            self._console.print(line, no_wrap=True, overflow="ellipsis")

    def _under_way(self) -> RenderableType:
        calls = list(self._writing.values())  # Rich draws from a thread of its own.
        lines = []
        for call in calls[:MOST_CALLS_SHOWN]:
            room = max(1, self._console.width - len(call.label) - 5)
            line = Text.assemble(f"  {call.label}  ", (_one_line(call.tail)[-room:], "dim"))
            line.truncate(self._console.width, overflow="ellipsis")
            lines.append(line)
        if len(calls) > MOST_CALLS_SHOWN:
            lines.append(Text(f"  and {len(calls) - MOST_CALLS_SHOWN} more", "dim"))
        tokens = self._tokens + sum(call.pieces for call in calls)
        self._spinner.text = Text(f"{self._state} · {tokens:,} tokens · {time.monotonic() - self._began:.0f} s")
        return Group(*lines, self._spinner)


def show_result(result: Result, out: Console, err: Console) -> None:
    """Only the answer goes to `out`, so that a script can capture it."""
    if result.explanation and result.explanation.strip() != result.answer:
        err.print(Text(f"\n{printable(result.explanation.strip())}\n"), soft_wrap=True)
    if result.answer is not None:
        if out.is_terminal:
            err.print(Text("Answer: ", "bold"), end="")
        out.print(Text(printable(result.answer), "bold green"), soft_wrap=True)
    elif result.found is False:
        err.print(Text("The documents do not say.", "bold yellow"))
    elif result.status == "succeeded":
        err.print(Text("No answer was found.", "bold yellow"))
    for line in _grounds(result):
        err.print(Text(_one_line(line)), soft_wrap=True)
    for warning in result.warnings:
        err.print(Text(f"Warning: {_one_line(warning.message)}", "yellow"), soft_wrap=True)
    facts = [
        result.route and f"{result.route} route ({result.route_reason})",
        f"verified by {JUDGES.get(result.verified_by, result.verified_by)}" if result.verified_by else "not verified",
        None if result.confidence is None else f"confidence {_chance(result.confidence)}",
        result.decision and f"decision: {result.decision}",
        result.stopped_by and f"stopped by the {result.stopped_by}",
        f"{result.usage.prompt_tokens:,} prompt + {result.usage.completion_tokens:,} generated tokens",
        f"{result.timing.total_s or 0:.1f} s",
    ]
    err.print(Text(_one_line(" · ".join(filter(None, facts))), "dim"), soft_wrap=True)


def _grounds(result: Result) -> Iterator[str]:
    """How sure each field is, what else was likely, and where the text says it."""
    for pointer, field in result.fields.items():
        others = (
            f"or {json.dumps(each.value, ensure_ascii=False)} {_chance(each.confidence)}" for each in field.alternatives
        )
        yield ", ".join([f"{pointer} {_chance(field.confidence)}", *islice(others, MOST_ALTERNATIVES)])
    rivals = [each for each in result.candidates if each.answer != result.answer and (each.confidence or 0) >= 0.01]
    for each in rivals[:MOST_ALTERNATIVES]:
        yield f"Or {each.answer[:TAIL_CHARS]} {_chance(each.confidence)}"
    for place in result.evidence:
        source = "the problem" if place.document is None else f"document {place.document}"
        yield f'Evidence in {source}, {place.start} to {place.end}: "{place.quote}"'


def _chance(confidence: float | None) -> str:
    """Rounded down, so that no answer looks surer than it is."""
    return "" if confidence is None else f"{math.floor(round(100 * confidence, 9)) / 100:.2f}"


def _step(event: Event) -> Text | None:
    match event:
        case Routed():
            return _line("→", "bold cyan", f"{event.route} route", event.reason)
        case Call():
            cut = {"length": ", cut short", "aborted": ", aborted"}.get(event.finish_reason, "")
            return _line(
                "·", "", _label(event), f"{event.usage.completion_tokens:,} tokens, {event.duration_s:.1f} s{cut}"
            )
        case Plan():
            return _line("·", "", "plan", ", ".join(f"{expert.name} ({expert.kind})" for expert in event.experts))
        case Program() if event.status == "ok":
            return _line("✓", "green", "program printed", event.stdout or "nothing")
        case Program():
            return _line("✗", "red", f"program: {event.status}", event.stderr.strip().rpartition("\n")[2])
        case Proposed():
            return _line("=", "bold", f"{event.trial} answers", event.answer or "nothing")
        case Verdict() if event.passed:
            return _line("✓", "green", f"accepted by {JUDGES.get(event.by, event.by)}", event.answer or "")
        case Verdict():
            return _line("✗", "yellow", f"not accepted by {JUDGES.get(event.by, event.by)}", event.answer or "")
    return None


def _line(mark: str, style: str, what: str, detail: str) -> Text:
    return Text.assemble((f"{mark} {_one_line(what)}", style), "  ", (_one_line(detail[:TAIL_CHARS]), "dim"))


def _label(event: Asking | Call) -> str:
    return _one_line(" ".join(dict.fromkeys(filter(None, [event.trial, event.stage, event.expert]))))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
