"""What `auto`'s loop needs of whatever makes its trials."""

from collections.abc import Coroutine, Sequence
from typing import Any, Protocol

from hdflow_worker.reasoning.modes.auto.methods import Method
from hdflow_worker.reasoning.runtime.ports import Model
from hdflow_worker.reasoning.runtime.profiles import Profile


class Source(Protocol):
    def offers(self, profile: Profile) -> Sequence[Method]:
        """The methods that suit the job and a model of this profile, the likeliest to settle it first."""

    def start(self, method: Method, repair: bool = False, model: Model | None = None) -> Coroutine[Any, Any, None]:
        """Makes one trial, casts it under the method's name, and applies any check. `repair` lets it mend a failure."""
