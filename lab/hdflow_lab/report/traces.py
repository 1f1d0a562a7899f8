"""Sorts a trace, whose trials ran side by side, into one trial after another."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hdflow.events import Call, Event, Proposed, Step


@dataclass
class Trial:
    name: str
    steps: list[Step] = field(default_factory=list)

    @property
    def proposal(self) -> Proposed | None:
        """Its last answer."""
        return next((step for step in reversed(self.steps) if isinstance(step, Proposed)), None)

    @property
    def completion_tokens(self) -> int:
        return sum(step.usage.completion_tokens for step in self.steps if isinstance(step, Call))


def trials(events: Sequence[Event]) -> list[Trial]:
    """Numbered trials come in the order of their numbers, whichever ended first."""
    found: dict[str, Trial] = {}
    for event in events:
        if isinstance(event, Step):
            found.setdefault(event.trial, Trial(event.trial)).steps.append(event)
    kinds = list(dict.fromkeys(map(_kind, found)))
    return [found[name] for name in sorted(found, key=lambda name: (kinds.index(_kind(name)), len(name), name))]


def _kind(name: str) -> str:
    return name.rstrip("0123456789")
