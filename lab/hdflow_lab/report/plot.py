"""Lays out the plot of accuracy against generated tokens."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, floor, log10

from hdflow_lab.evaluation.summary import Summary
from hdflow_lab.report.labels import Box, Label, place

WIDE, NARROW = Box(72, 592, 24, 344), Box(60, 330, 16, 266)
"""The frames of the points. The narrow one is for a phone, and has no key beside it."""
TICK_WIDTH = 42
DOT = 6
MAX_NAME_CHARS = 24
MARGIN = 0.12
"""Of a decade, on each side of the points."""


@dataclass(frozen=True)
class Point:
    name: str
    summary: Summary
    x: float
    y: float
    y_low: float
    y_high: float

    @property
    def boxes(self) -> list[Box]:
        """What its dot and its interval cover."""
        dot = Box(self.x - DOT, self.x + DOT, self.y - DOT, self.y + DOT)
        return [dot, Box(self.x - 2, self.x + 2, self.y_high, self.y_low)]


@dataclass(frozen=True)
class Plot:
    points: list[tuple[Point, Label]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    frame: Box
    has_key: bool


def lay_out(summaries: dict[str, Summary], frame: Box) -> Plot:
    """Tokens are on a logarithmic axis, since modes differ by factors."""
    decades = {name: log10(max(1, summary.completion_tokens)) for name, summary in summaries.items()}
    least, most = min(decades.values()) - MARGIN, max(decades.values()) + MARGIN
    steps = [step * 10.0**power for power in range(floor(least) - 1, ceil(most) + 1) for step in (1, 2, 5)]
    first = max(step for step in steps if log10(step) <= least)
    last = min(step for step in steps if log10(step) >= most)
    tenths = max(1, ceil(10 * max(summary.interval[1] for summary in summaries.values())))

    def x(decade: float) -> float:
        return round(frame.left + (frame.right - frame.left) * (decade - log10(first)) / log10(last / first), 1)

    def y(share: float) -> float:
        return round(frame.bottom - (frame.bottom - frame.top) * share * 10 / tenths, 1)

    points = [
        Point(_short(name), summary, x(decades[name]), *map(y, (summary.accuracy, *summary.interval)))
        for name, summary in summaries.items()
    ]
    x_ticks = [(x(log10(step)), f"{step:,g}") for step in steps if first <= step <= last]
    return Plot(
        frame=frame,
        has_key=frame == WIDE,
        points=list(_labelled(points, frame._replace(top=frame.top - 10))),
        x_ticks=x_ticks[:: ceil(len(x_ticks) * TICK_WIDTH / (frame.right - frame.left))],
        y_ticks=[(y(tenth / 10), f"{tenth}0%" if tenth else "0") for tenth in range(tenths + 1)],
    )


def _short(name: str) -> str:
    return name if len(name) <= MAX_NAME_CHARS else "\u2026" + name[1 - MAX_NAME_CHARS :]


def _labelled(points: list[Point], frame: Box) -> Iterator[tuple[Point, Label]]:
    taken = [box for point in points for box in point.boxes]
    for point in points:
        label = place(point.name, point.x, point.y, frame, taken)
        taken.append(label.box)
        yield point, label
