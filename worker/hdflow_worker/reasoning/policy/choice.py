"""Which of one model's methods to try next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp
from typing import Self

from hdflow_worker.reasoning.policy.belief import Belief, gain, length, long_numbers
from hdflow_worker.reasoning.policy.rules import Rules
from hdflow_worker.reasoning.policy.votes import Offer, Vote

FIRST_DRAFTS = 4
"""The fast route. Thinking waits for this many drafts, unless those disagree."""
LATE = 8
"""A workflow that has not been measured is tried once, after this many trials, since few small models can plan one."""
SURE = 0.9
"""An answer with this confidence needs no thinking, even if nothing verifies it."""
COSTLY = 3 / 80
"""As a share of what a right answer is worth."""

Offers = tuple[Offer, ...]


@dataclass(frozen=True)
class Choice:
    rules: Rules
    belief: Belief
    votes: Sequence[Vote]
    offers: Sequence[Offer]
    running: Sequence[Offer]

    @classmethod
    def among(
        cls,
        rules: Rules,
        belief: Belief,
        votes: Sequence[Vote],
        offers: Sequence[Offer],
        running: Sequence[Offer],
        is_larger: bool,
    ) -> Self:
        return cls(
            rules,
            belief,
            [vote for vote in votes if vote.method.is_larger == is_larger],
            [method for method in offers if method.is_larger == is_larger],
            [method for method in running if method.is_larger == is_larger],
        )

    @property
    def used(self) -> list[Offer]:
        return [*(vote.method for vote in self.votes), *self.running]

    def only_drafts(self) -> Self:
        return replace(self, offers=[method for method in self.offers if method.is_draft])

    def opening(self, must_think: bool) -> Offers:
        """Two different methods, since agreement takes two."""
        chosen = [method for method in self.offers if must_think and method.kind == "thinking"][:1]
        offers = self.only_drafts().offers or self.offers

        def merit(method: Offer) -> float:
            return self._promise(method, chosen) / float(self.rules.of(method).cost ** 0.25)

        while len(chosen) < 2 and (others := [method for method in offers if method not in chosen]):
            chosen.append(max(others, key=merit))
        return tuple(chosen)

    def worthwhile(self, effort: float) -> Offers:
        """The trial that is expected to gain most over its tokens, if any gains more than it costs."""
        rules, used = self.rules, self.used
        # In drafts of this problem's length: where trials run long, a right answer buys fewer of them.
        value = effort * rules.worth * gain(rules, self.belief, self.votes) / exp(length(rules, self.votes))
        value /= 1 + len(self.running)
        good = [method for method in self._ready() if value * rules.of(method).skill > self._price(method, used)]
        best = max(good, key=lambda method: value * self._promise(method, used) - rules.of(method).cost, default=None)
        return (best,) if best else ()

    def due(self, is_agreed: bool, effort: float) -> Offers:
        """What is tried before giving up, whatever it gains: thinking and the first drafts, once each, while they are
        unmeasured, and a draft that could second a sure answer or a lone one, unless the drafts have run long."""
        if is_agreed:
            return ()
        used, ready = self.used, self._ready()
        is_early, is_sure = len(used) < FIRST_DRAFTS, self.belief.confidence >= SURE
        thinking = () if is_sure else tuple(filter(self._is_first_thought, self.offers))[:1]
        if thinking and thinking[0] in ready:
            return thinking
        if is_early and self.belief.leader is None:
            return self.best()
        drafts = [method for method in ready if is_early and method.is_draft and method not in used]
        is_lone = sum(vote.candidate is not None for vote in self.votes) < 2
        wants_a_second = (is_sure or is_lone) and self._spent() < FIRST_DRAFTS * max(effort, 1)
        untried = replace(self, offers=[m for m in drafts if wants_a_second or not self._is_measured(m)]).best()
        return untried or (() if self.running else thinking)

    def tie_break(self) -> Offers:
        """A method that has yet to vote, if no answer has more votes than every other."""
        most, rival, *_ = [*sorted(map(len, self.belief.groups.values()), reverse=True), 0, 0]
        if self.running or not rival or rival < most:
            return ()
        untried = [method for method in self.offers if method not in self.used and method.kind != "workflow"]
        # Thinking slips on long numbers as a chain does.
        programs = [method for method in untried if method.kind == "program"] if long_numbers(self.votes) == 1 else []
        return replace(self, offers=programs or untried).best()

    def best(self) -> Offers:
        used = self.used
        best = max(self._ready(), key=lambda method: self._promise(method, used), default=None)
        return (best,) if best else ()

    def _ready(self) -> list[Offer]:
        """The offers whose turn has come."""
        count = len(self.used)
        # The first drafts and the costly trials often settle the matter, so nothing is started beside them.
        if self.running and (count <= FIRST_DRAFTS or not all(method.is_draft for method in self.running)):
            return []
        has_disagreed = len({vote.candidate for vote in self.votes} - {None}) > 1
        if (has_disagreed or count >= FIRST_DRAFTS) and (thinking := list(filter(self._is_first_thought, self.offers))):
            return thinking

        def is_ready(method: Offer) -> bool:
            if method.kind == "workflow":
                return count >= FIRST_DRAFTS if self._is_measured(method) else count >= LATE and method not in self.used
            return method.is_draft or has_disagreed or count >= FIRST_DRAFTS

        return list(filter(is_ready, self.offers)) or list(self.offers)

    def _spent(self) -> float:
        """In trials of their methods' usual length."""
        return sum(vote.tokens / usual if (usual := self.rules.of(vote.method).tokens) else 1 for vote in self.votes)

    def _is_measured(self, method: Offer) -> bool:
        return method.name in self.rules.methods

    def _is_first_thought(self, method: Offer) -> bool:
        """Thinking that has not been measured gets one try on trust. Measured, it has to earn its tokens."""
        is_trusted = method.kind == "thinking" and not self._is_measured(method) and self.rules.of(method).skill > 1
        return is_trusted and all(other.kind != "thinking" for other in self.used)

    def _price(self, method: Offer, used: Sequence[Offer]) -> float:
        """The gain is a draft's, and allows for drafts' repeats. A costly method must earn each repeat of its own."""
        cost = self.rules.of(method).cost
        return cost * (1 + used.count(method)) if cost > COSTLY * self.rules.worth else cost

    def _promise(self, method: Offer, used: Sequence[Offer]) -> float:
        """A method's skill, less what it would repeat. Unmeasured methods keep the order in which they are offered."""
        kin = sum(other.kind == method.kind for other in used) if self._is_measured(method) else 0
        return self.rules.of(method).skill / (1 + used.count(method) + kin / 2)
