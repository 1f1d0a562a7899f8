"""The client for an OpenAI-compatible engine."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import from_json

from hdflow.errors import JobError, Outage
from hdflow.events import DIRECT
from hdflow_worker.connections import FAILED, as_json, named, session
from hdflow_worker.engine import dialects, ollama, replies
from hdflow_worker.engine.amends import amends_for
from hdflow_worker.engine.discovery import Discovery, Listing
from hdflow_worker.engine.events import Events
from hdflow_worker.engine.quirks import Quirks
from hdflow_worker.engine.sharing import SharedContext
from hdflow_worker.engine.tenants import cache_salt, tenant
from hdflow_worker.engine.truncation import require_whole
from hdflow_worker.reasoning.runtime.fitting import text_of
from hdflow_worker.reasoning.runtime.habits import Habits
from hdflow_worker.reasoning.runtime.ports import Chunk, Served, Transient
from hdflow_worker.reasoning.runtime.profiles import GENERAL, Profile, profile_for

ASSUMED_CONTEXT_LENGTH = 8192
ASSUMED_BYTES_PER_TOKEN = 3
# An engine on a CPU is silent for minutes while it reads a batch of prompts.
SILENCE_TIMEOUT_S = 900
BROKEN_OFF = ("abort", "error")
PROBE = "probe"


class Engine:
    def __init__(
        self,
        url: str,
        model: str | None = None,
        api_key: str | None = None,
        context_length: int | None = None,
        override: Callable[[Profile], Profile] = lambda found: found,
    ) -> None:
        """`override` gives the operator's profile, from the one that was found."""
        self._url = url.rstrip("/")
        self._context_length = context_length
        self._override = override
        self._http = session(url, api_key, SILENCE_TIMEOUT_S)
        self._discovery = Discovery(self._http, self._url, model)
        self._found: Listing | None = None
        self._habits: dict[str, Habits] = {}
        """By tenant, since a prompt can make a model think, or not, against its habit."""
        self._quirks = Quirks(self._probe)
        self._shared = SharedContext()

    async def aclose(self) -> None:
        await self._http.close()

    async def unready(self) -> str | None:
        try:
            await self._discover()
        except Outage as outage:
            return str(outage)
        return None

    async def served(self) -> Served:
        listing = await self.listing()
        return Served(
            listing.name,
            self._context_length or listing.context_length or ASSUMED_CONTEXT_LENGTH,
            self._habits[tenant()],
            can_continue=listing.dialect.can_continue,
            can_choose=listing.dialect.can_choose,
            masks_logprobs=listing.dialect.masks_logprobs,
            appends_continuation=listing.dialect.appends_continuation,
        )

    async def name(self) -> str:
        return (await self.listing()).name

    async def dialect(self) -> dialects.Dialect:
        return (await self.listing()).dialect

    async def count_tokens(self, text: str) -> int:
        """Exact where the engine has `/tokenize`, whose field is `prompt` in vLLM and `content` in llama.cpp."""
        url, body = f"{self._url.removesuffix('/v1')}/tokenize", {"model": await self.name(), "prompt": text}
        try:
            async with self._http.post(url, data=as_json(body | {"content": text}), raise_for_status=True) as response:
                return len(from_json(await response.read())["tokens"])
        except (*FAILED, ValueError, KeyError):
            return len(text.encode()) // ASSUMED_BYTES_PER_TOKEN

    async def stream(self, stage: str, request: dict[str, Any]) -> AsyncGenerator[Chunk, None]:
        listing, served = await self.listing(), await self.served()
        request = dialects.without(request, "cache_salt") | ({"cache_salt": salt} if (salt := cache_salt()) else {})
        # A caller who asks for probabilities gets the engine's own or its refusal. Our calls can do without.
        is_ours = stage != DIRECT
        kept = () if is_ours else dialects.LOGPROBS
        body = listing.dialect.write(listing.dialect.on_our_scale(request) if is_ours else request)
        prompt_bytes = sum(len(text_of(message)) for message in request["messages"])
        size = prompt_bytes // ASSUMED_BYTES_PER_TOKEN + (request.get("max_tokens") or served.context_length)
        finish_reason, read, was_gated = None, 0, self._shared.size is not None
        try:
            async with self._shared.place(size):
                sent, events = await self._quirks.send(partial(self._open, stage), body, kept)
                amends = amends_for(request, sent, is_ours)
                with closing(events):
                    async for chunk in events:
                        if chunk.finish_reason in BROKEN_OFF:
                            yield replace(chunk, finish_reason=None)
                            break
                        for amend in amends:
                            amend(chunk)
                        finish_reason = chunk.finish_reason or finish_reason
                        read = chunk.count.prompt if chunk.count else read
                        yield chunk
        except replies.Overflow as overflow:
            if was_gated:
                raise JobError("context_length_exceeded", str(overflow), "problem") from overflow
            self._shared.size = served.context_length
            raise
        except (*FAILED, ValueError) as error:
            raise Transient("engine_error", f"The call to the engine failed: {named(error)}.") from error
        if finish_reason is None:
            raise Transient("engine_error", "The engine's reply was cut off.")
        if listing.dialect.cuts_prompts or not listing.context_length:
            require_whole(request["messages"], read, listing.context_length or served.context_length // 2)

    async def _open(self, stage: str, body: dict[str, Any]) -> tuple[dict[str, Any], Events]:
        """The body that the engine has taken, and its reply."""
        listing = await self.listing()
        headers = {"X-HDFlow-Stage": stage} | ({"Connection": "close"} if listing.dialect.hangs_up else {})
        post = partial(self._http.post, headers=headers)
        whole = {**body, **listing.dialect.streaming, "model": listing.name}
        if listing.has_ollamas_api:
            response = await post(f"{self._url.removesuffix('/v1')}/api/chat", data=as_json(ollama.request(whole)))
            return body, await Events(response, b"", ollama.Reader()).begin()
        response = await post(f"{self._url}/chat/completions", data=as_json(whole))
        return body, await Events(response, b"data:", replies.Reader()).begin()

    async def _probe(self, body: dict[str, Any]) -> None:
        _, events = await self._open(PROBE, body)
        events.close()

    async def listing(self) -> Listing:
        return self._found or await self._discover()

    async def _discover(self) -> Listing:
        listing = await self._discovery.listing()
        if not self._found or self._found.origins != listing.origins:
            stated = self._override(next(filter(None, map(profile_for, listing.origins)), GENERAL))
            self._habits, self._quirks = defaultdict(partial(Habits, stated)), Quirks(self._probe)
        self._found = listing
        return listing
