"""A job's trace and token count, carried over from the workers that had the job before."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from hdflow.events import Call, Event, Plan, Program, Proposed, Routed, Verdict
from hdflow.result import Usage

Finding = Routed | Program | Plan | Proposed | Verdict


class Journal:
    def __init__(self, record: Callable[[Event], None], earlier: Sequence[Event]) -> None:
        self.usage = Usage()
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
        if self._recorded and self._recorded[written := finding.model_dump_json()]:
            self._recorded[written] -= 1
        else:
            self.announce(finding)

    def _count(self, call: Call) -> None:
        self.usage.charge(call.stage, call.usage, call.model)
        self.tokens_of[call.trial] += call.usage.completion_tokens
        self.model_of[call.trial] = call.model
        if call.logprobs:
            self.logprob_of[call.trial] = fmean(token.get("logprob") or 0 for token in call.logprobs)
