"""A worker's models: its own, its larger one, and those that presets name."""

from collections.abc import Callable
from typing import TypeVar

from hdflow.errors import JobError
from hdflow.settings import WorkerSettings
from hdflow_worker.engine.client import Engine
from hdflow_worker.engine.optional import OptionalEngine
from hdflow_worker.reasoning.runtime.profiles import Profile

Kind = TypeVar("Kind", bound=Engine)


class Engines:
    def __init__(self, settings: WorkerSettings, override: Callable[[Profile], Profile]) -> None:
        self._settings, self._override = settings, override
        self.own = Engine(settings.model_url, settings.model, settings.model_api_key, settings.context_length, override)
        url = settings.larger_model_url
        self.larger = OptionalEngine(url, settings.larger_model, settings.larger_model_api_key) if url else None
        self._tuned: dict[str, Engine] = {}
        self._teachers: dict[str, OptionalEngine] = {}

    async def tuned(self, name: str) -> Engine:
        """Some engines answer to any name, so one that is not listed is refused: the base would answer in its place."""
        listing = await self.own.listing()
        if name == listing.name:
            return self.own
        if not listing.has(name):
            raise _unlisted("tuned_model", name)
        if name not in self._tuned:
            self._tuned[name] = self._beside_own(Engine, name, listing.bases.get(name) == listing.name)
        return self._tuned[name]

    async def teacher(self, name: str) -> Engine:
        """At the worker's own engine if that lists it, else at the larger model's, which is not asked yet."""
        listing, settings = await self.own.listing(), self._settings
        if name not in self._teachers:
            if listing.has(name):
                self._teachers[name] = self._beside_own(OptionalEngine, name, name == listing.name)
            elif settings.larger_model_url:
                self._teachers[name] = OptionalEngine(settings.larger_model_url, name, settings.larger_model_api_key)
            else:
                raise _unlisted("larger_model", name, " Nor has the worker a --larger-model-url.")
        return self._teachers[name]

    async def aclose(self) -> None:
        for engine in filter(None, (self.own, self.larger, *self._tuned.values(), *self._teachers.values())):
            await engine.aclose()

    def _beside_own(self, kind: type[Kind], name: str, is_alike: bool) -> Kind:
        """What the operator says of the worker's model holds for its adapters too."""
        url, key = self._settings.model_url, self._settings.model_api_key
        return kind(url, name, key, self._settings.context_length, self._override) if is_alike else kind(url, name, key)


def _unlisted(field: str, name: str, more: str = "") -> JobError:
    message = f"The preset's {field} is {name}, and its pool's engine does not list it.{more}"
    return JobError("model_not_served", message)
