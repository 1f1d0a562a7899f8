"""What a worker's jobs share."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from hdflow.files import File
from hdflow_worker.reasoning.policy.rules import Policy, shipped_policy
from hdflow_worker.reasoning.policy.scores import scores_of
from hdflow_worker.reasoning.runtime.hints import Hints
from hdflow_worker.reasoning.runtime.ports import Model, Run, Sandbox, Served
from hdflow_worker.reasoning.runtime.prompts import Prompts
from hdflow_worker.reasoning.runtime.retries import retried

CALL_TOKENS = 2048


@dataclass(frozen=True)
class Resources:
    model: Model
    sandbox: Sandbox
    prompts: Prompts
    call_tokens: int = CALL_TOKENS
    program_timeout_s: float = 10
    policy: Policy | None = None
    """The operator's."""
    larger: Model | None = None
    hints: Hints = field(default_factory=Hints)
    """Unlike the rest, these are one job's own."""

    def policy_for(self, served: Served) -> Policy:
        return self.policy or shipped_policy(served.habits.profile.name)

    def basis_for(self, served: Served) -> str:
        """A fingerprint of what a confidence rests on, besides the model and the request."""
        policy, profile = self.policy_for(served), served.habits.profile
        rules = policy.model_dump(exclude={"name", "problems", "scores"})
        parts = rules, scores_of(policy, profile.name), self.prompts.fingerprints[profile.prompts]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]

    async def evaluate(
        self, code: str, stdin: str = "", timeout_s: float | None = None, files: Sequence[File] = ()
    ) -> Run:
        """Runs a program of ours, which the trace does not show."""
        run = partial(self.sandbox.run, code, stdin, timeout_s or self.program_timeout_s, files)
        return await retried(self.sandbox, run)
