"""With a check, votes decide nothing: the job tries until an answer passes, and only the order is the policy's."""

from collections.abc import Sequence

from hdflow_worker.reasoning.policy.choice import FIRST_DRAFTS, LATE
from hdflow_worker.reasoning.policy.rules import Policy
from hdflow_worker.reasoning.policy.votes import Offer, Vote

FIRST_OFFER_SHARE = 3
"""The first offer is the likeliest to pass, and gets this many times the tokens of each other."""


def search(
    policy: Policy, votes: Sequence[Vote], offers: Sequence[Offer], running: Sequence[Offer], must_think: bool
) -> tuple[Offer, ...]:
    """The method that has had least of its share, among those whose turn has come."""
    used = [*(vote.method for vote in votes), *running]
    if running and len(used) <= FIRST_DRAFTS:
        return ()

    def is_ready(method: Offer) -> bool:
        if method.kind == "workflow" or method.is_larger:
            return len(used) >= LATE and not (method.kind == "workflow" and method in used)
        return method.is_draft or must_think or len(used) >= FIRST_DRAFTS

    def spent(method: Offer) -> float:
        cost = (policy.larger if method.is_larger else policy.small).kinds[method.kind].cost
        return used.count(method) * cost / (FIRST_OFFER_SHARE if method == offers[0] else 1)

    ready = sorted(list(filter(is_ready, offers)) or offers, key=spent)
    return tuple(ready[:1])
