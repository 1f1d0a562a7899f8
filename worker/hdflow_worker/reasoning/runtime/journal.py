"""What has happened in a job: its trace, tokens, route and warnings. It replays what earlier workers did."""

from collections import Counter
from collections.abc import Callable, Sequence

from hdflow.events import Call, Event, Plan, Program, Proposed, Routed, Verdict
from hdflow.result import Notice, Route, Usage
from hdflow_worker.reasoning.runtime.logprobs import Logprobs
from hdflow_worker.reasoning.runtime.stages import TRIAL

Finding = Routed | Program | Plan | Proposed | Verdict
CUT = {
    "length": ("reply_cut", "A reply was cut off at its limit of tokens."),
    "repetition": ("reply_looped", "A reply was stopped because the model kept repeating itself."),
}


class Journal:
    def __init__(self, record: Callable[[Event], None], earlier: Sequence[Event]) -> None:
        self.usage = Usage()
        self.route: Route | None = None
        self.route_reason: str | None = None
        self.rung: int | None = None
        self.warnings: list[Notice] = []
        self.cut: dict[str, str] = {}
        """The trials that had a reply cut off, each with its `finish_reason`."""
        self.parts = self.parts_read = 0
        """Of documents that do not fit the context."""
        self.programs: list[Program] = []
        self.announce = record
        """Sends a passing event, which is no part of the trace."""
        self.tokens_of: Counter[str] = Counter()
        """Generated tokens, by trial."""
        self.model_of: dict[str, str | None] = {}
        self.logprob_of: dict[str, float] = {}
        """The mean log-probability of a trial's tokens, where they were asked for."""
        calls = [event for event in earlier if isinstance(event, Call)]
        for call in calls:
            self._count(call)
        self._last_call = max((call.call for call in calls), default=0)
        self._calls = {call.key: call for call in calls if call.finish_reason not in ("aborted", "abort")}
        self._programs = {(event.trial, event.code): event for event in earlier if isinstance(event, Program)}
        self._recorded = Counter(event.model_dump_json() for event in earlier if isinstance(event, Finding))

    @property
    def is_behind(self) -> bool:
        """Whether earlier workers made calls that have not been replayed."""
        return bool(self._calls)

    def take(self, route: Route, reason: str) -> None:
        self.route, self.route_reason = route, reason
        self.record(Routed(route=route, reason=reason))

    def climb(self, rung: int) -> None:
        self.rung = max(rung, self.rung or 0)

    def warn(self, code: str, message: str) -> None:
        if all(notice.code != code for notice in self.warnings):
            self.warnings.append(Notice(code=code, message=message))

    def note_ending(self, call: Call) -> None:
        if call.finish_reason in CUT:
            self.cut[call.trial] = call.finish_reason
            self.warn(*CUT[call.finish_reason])

    def next_call_number(self) -> int:
        self._last_call += 1
        return self._last_call

    def earlier_call(self, key: str) -> Call | None:
        return self._calls.pop(key, None)

    def earlier_program(self, trial: str, code: str) -> Program | None:
        return self._programs.get((trial, code))

    def charge(self, call: Call) -> None:
        self._count(call)
        self.announce(call)

    def record(self, finding: Finding) -> None:
        """Adds to the trace, unless an earlier worker already did."""
        if isinstance(finding, Program):
            self.programs.append(finding)
        if self._recorded and self._recorded[written := finding.model_dump_json()]:
            self._recorded[written] -= 1
        else:
            self.announce(finding)

    def _count(self, call: Call) -> None:
        self.usage.charge(call.stage, call.usage, call.model)
        self.tokens_of[call.trial] += call.usage.completion_tokens
        self.model_of[call.trial] = call.model
        if call.stage == TRIAL and (logprobs := Logprobs.of(call)):
            self.logprob_of[call.trial] = logprobs.mean
