"""A client for one preset's rows and versions."""

from collections.abc import AsyncIterator, Sequence
from typing import Self
from urllib.parse import quote

from pydantic_core import from_json, to_json

from hdflow import wire
from hdflow.async_http import AsyncHttp
from hdflow.client import DEFAULT_URL
from hdflow.learning import Example, Page, PresetStatus, Row, Version
from hdflow.learning.rows import MOST_ROWS_AT_ONCE

BODY_BYTES = 2**20


class PresetClient:
    """Raises as `AsyncClient` does."""

    def __init__(self, name: str, url: str = DEFAULT_URL, api_key: str | None = None) -> None:
        self._http = AsyncHttp(url, api_key)
        self._path = f"/presets/{quote(name, safe='')}"

    async def status(self) -> PresetStatus:
        return PresetStatus.model_validate_json(await self._send("GET", ""))

    async def rows(self) -> AsyncIterator[Row]:
        """Oldest first."""
        after: str | None = "0"
        while after:
            page = Page[Row].model_validate_json(await self._send("GET", f"/rows?limit=1000&after={after}"))
            for row in page.items:
                yield row
            after = page.next

    async def add(self, examples: Sequence[Example]) -> None:
        body = to_json({"rows": examples})
        if len(examples) > 1 and (len(body) > BODY_BYTES or len(examples) > MOST_ROWS_AT_ONCE):
            await self.add(examples[: len(examples) // 2])
            await self.add(examples[len(examples) // 2 :])
        else:
            await self._send("POST", "/rows", body)

    async def delete(self, id: str) -> None:
        await self._send("DELETE", f"/rows/{quote(id, safe='')}")

    async def delete_all(self) -> None:
        """Every row and every version."""
        await self._send("DELETE", "/rows")

    async def upload(self, fitted: bytes) -> str:
        """Replaces the unpublished version's data, and returns its id."""
        return str(from_json(await self._send("PUT", "/unpublished", fitted))["id"])

    async def publish(self, version: Version) -> PresetStatus:
        return PresetStatus.model_validate_json(await self._send("POST", "/versions", to_json(version)))

    async def restore(self, number: int) -> PresetStatus:
        return PresetStatus.model_validate_json(await self._send("POST", f"/versions/{number}/restore"))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def _send(self, method: str, part: str, body: bytes | None = None) -> bytes:
        return await self._http.read(wire.Request(method, self._path + part, body), retry_s=0)
