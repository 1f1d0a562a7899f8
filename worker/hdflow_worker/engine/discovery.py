"""Asks an engine what it is and what it serves."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import aiohttp
from pydantic_core import from_json

from hdflow.errors import Outage
from hdflow_worker.connections import FAILED, PROBE, named
from hdflow_worker.engine import dialects

OLLAMA_CONTEXT_LENGTH = 4096
EMBEDDER = re.compile(r"embed|rerank|minilm|(?:^|/)(?:bge|e5|gte)\b", re.IGNORECASE)
UNREADABLE = (*FAILED, ValueError, KeyError, TypeError)


@dataclass(frozen=True)
class Listing:
    name: str
    origins: tuple[str, ...]
    """All that the engine says of where the model came from, since its name may be an alias. An adapter's base model
    comes first."""
    dialect: dialects.Dialect
    context_length: int | None
    has_ollamas_api: bool = False
    """A proxy may pass on only the OpenAI routes."""
    bases: dict[str, str | None] = field(default_factory=dict)
    """Every model that the engine lists, and for an adapter the one that it adapts."""

    def has(self, name: str) -> bool:
        return name in self.bases or _tagged(name) in self.bases


class Discovery:
    def __init__(self, http: aiohttp.ClientSession, url: str, model: str | None) -> None:
        self._http, self._url, self._model = http, url, model
        self._root = url.removesuffix("/v1")
        self._shown: dict[str, dict[str, Any]] = {}

    async def listing(self) -> Listing:
        cards = await self._cards()
        return replace(await self._of_model(cards), bases={name: card.get("parent") for name, card in cards.items()})

    async def _of_model(self, cards: dict[str, dict[str, Any]]) -> Listing:
        name = self._model or await self._first_chat_model(cards)
        # Some engines answer to names that they do not list.
        card = cards.get(name) or cards.get(_tagged(name)) or next(iter(cards.values()))
        origin = f"{name} {card.get('root') or ''}" if name in cards or len(cards) == 1 else name
        dialect = await self._dialect(card)
        if dialect is dialects.OLLAMA:
            shown = await self._show(name)
            parent = (shown.get("details") or {}).get("parent_model") or ""
            return Listing(name, (f"{origin} {parent}",), dialect, await self._ollama_context_length(name), bool(shown))
        if name in cards and (base := cards.get(card.get("parent") or "")):
            return Listing(name, (f"{base['id']} {base.get('root') or ''}", origin), dialect, base.get("max_model_len"))
        # In llama.cpp's router mode, `context_length` is what the model was trained for.
        stated = (card.get("meta") or {}).get("n_ctx") or card.get("max_model_len") or card.get("context_length")
        return Listing(name, (origin,), dialect, stated)

    async def _cards(self) -> dict[str, dict[str, Any]]:
        try:
            async with self._http.get(f"{self._url}/models", timeout=PROBE) as response:
                if not response.ok:
                    raise Outage("engine_error", f"The engine answers {response.status} when asked for its models.")
                cards = {card["id"]: card for card in from_json(await response.read())["data"]}
        except FAILED as error:
            raise Outage("engine_error", f"The engine cannot be reached: {named(error)}.") from error
        except UNREADABLE:
            cards = {}
        if not cards:
            raise Outage("engine_error", "The engine lists no model. Does its URL end in /v1?")
        return cards

    async def _dialect(self, card: dict[str, Any]) -> dialects.Dialect:
        if known := dialects.BY_OWNER.get(card.get("owned_by", "")):
            return known
        if "max_model_len" in card:
            return dialects.VLLM
        # Ollama gives the user's name as the owner of a model that is not from its library.
        is_ollama = ":" in card["id"] and "capabilities" in await self._show(card["id"])
        return dialects.OLLAMA if is_ollama else dialects.OTHER

    async def _first_chat_model(self, cards: dict[str, dict[str, Any]]) -> str:
        for name, card in cards.items():
            shown = await self._show(name) if await self._dialect(card) is dialects.OLLAMA else {}
            if "completion" in shown.get("capabilities", () if EMBEDDER.search(name) else ["completion"]):
                return name
        return next(iter(cards))

    async def _show(self, name: str) -> dict[str, Any]:
        if name not in self._shown:
            self._shown[name] = await self._ollama("POST", "show", {"model": name})
        return self._shown[name]

    async def _ollama_context_length(self, name: str) -> int:
        """It is known only while the model is loaded, or where the model's own file sets it."""
        loaded = (await self._ollama("GET", "ps")).get("models") or ()
        lengths = {_tagged(each.get("name") or "").lower(): each.get("context_length") for each in loaded}
        running = lengths.get(_tagged(name).lower())
        configured = re.search(r"num_ctx\s+(\d+)", (await self._show(name)).get("parameters") or "")
        return running or (int(configured[1]) if configured else OLLAMA_CONTEXT_LENGTH)

    async def _ollama(self, method: str, route: str, body: object = None) -> dict[str, Any]:
        with suppress(*UNREADABLE):
            async with self._http.request(
                method, f"{self._root}/api/{route}", json=body, timeout=PROBE, raise_for_status=True
            ) as response:
                return dict(from_json(await response.read()))
        return {}


def _tagged(name: str) -> str:
    """Ollama lists `qwen3` as `qwen3:latest`."""
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"
