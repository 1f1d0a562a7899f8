"""The models that write and judge. Every reply is kept, so a second run replays the first and then goes on."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import httpx
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, Field
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from hdflow.errors import JobError
from hdflow.result import Tokens
from hdflow_lab.errors import LabError
from hdflow_lab.journal import Journal
from hdflow_lab.problems import digest
from hdflow_worker import Draft, Engine, Transient, without_thinking

TRIES = 9
BACKOFF = wait_exponential(multiplier=0.5, max=60)
"""About two minutes in all, which outlasts a rate limit's window."""
REFUSALS = ("engine_rejected", "context_length_exceeded")

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


@dataclass(frozen=True)
class Teacher:
    url: str
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)


class Reply(BaseModel):
    """A line of `calls.jsonl`."""

    key: str
    stage: str
    teacher: str
    text: str = ""
    finish_reason: str
    usage: Tokens = Field(default_factory=Tokens)

    @property
    def is_whole(self) -> bool:
        return self.finish_reason == "stop"


class Teachers:
    def __init__(self, teachers: Sequence[Teacher], calls: Path, *, seed: int, call_tokens: int) -> None:
        self.usage = Tokens()
        """Of the replies that were used, replayed ones included."""
        self.refusals: list[str] = []
        self._teachers = teachers
        self._engines: list[tuple[str, Engine]] = []
        self._seed, self._call_tokens = seed, call_tokens
        self._journal = Journal(calls, Reply)
        self._journal.mend()
        self._offsets: dict[str, int] = {}
        self._have_replied: set[str] = set()
        for offset, reply in self._journal.scan():
            self._offsets[reply.key] = offset
            self._have_replied.add(reply.teacher)

    async def __aenter__(self) -> Self:
        names = [await _model_of(teacher) for teacher in self._teachers]
        if others := self._have_replied - set(names):
            raise LabError(
                f"{self._journal.path} has the replies of {', '.join(sorted(others))}, which would be replayed. "
                "Name the same teachers, or give another --out."
            )
        for name, teacher in zip(names, self._teachers, strict=True):
            self._engines.append((name, Engine(teacher.url, name, teacher.api_key)))
        return self

    async def __aexit__(self, *_: object) -> None:
        for _name, engine in self._engines:
            await engine.aclose()

    async def ask(self, stage: str, turn: int, *, temperature: float = 0, **values: Any) -> Reply:
        """Asks with the stage's template. `turn` picks the teacher, and tells apart the samples of one prompt."""
        prompt = _TEMPLATES.get_template(f"{stage}.jinja").render(**values).strip()
        key = digest(self._seed, turn, prompt)
        if key in self._offsets:
            reply = self._journal.at(self._offsets[key])
        else:
            name, engine = self._engines[turn % len(self._engines)]
            request = {
                "messages": [{"role": "user", "content": prompt}],
                "temperature": temperature,
                "seed": int(key, 16) % 2**31,
                "max_tokens": self._call_tokens,
            }
            retrying = AsyncRetrying(
                retry=retry_if_exception_type(Transient), stop=stop_after_attempt(TRIES), wait=BACKOFF, reraise=True
            )
            try:
                draft: Draft = await retrying(_stream, engine, stage, request)
            except JobError as error:
                # One prompt that trips a content filter must not stop the run. It is not kept, so a rerun asks again.
                if error.error.code in REFUSALS and name in self._have_replied:
                    self.refusals.append(f"{name}: {error}")
                    return Reply(key=key, stage=stage, teacher=name, finish_reason="refused")
                raise LabError(f"The teacher {name} failed. {error}\nThe same command goes on from here.") from error
            text, reason = without_thinking(draft.text), draft.finish_reason
            reply = Reply(key=key, stage=stage, teacher=name, text=text, finish_reason=reason, usage=draft.usage)
            self._journal.append(reply)
            self._have_replied.add(name)
        self.usage.add(reply.usage)
        return reply


async def _stream(engine: Engine, stage: str, request: dict[str, Any]) -> Draft:
    draft = Draft()
    async with aclosing(engine.stream(stage, request)) as chunks:
        async for chunk in chunks:
            draft.add(chunk)
            if draft.is_looping:
                draft.finish_reason = "repetition"
                break
    return draft


async def _model_of(teacher: Teacher) -> str:
    """Also shows, before any work, that the teacher is there and takes the key."""
    headers = {"Authorization": f"Bearer {teacher.api_key}"} if teacher.api_key else None
    try:
        async with httpx.AsyncClient(base_url=teacher.url, headers=headers, timeout=60) as http:
            response = await http.get("models")
        if response.status_code in (401, 403):
            raise LabError(f"The teacher at {response.url.host} answers {response.status_code}. Check --model-api-key.")
        return teacher.model or str(response.raise_for_status().json()["data"][0]["id"])
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise LabError(f"Cannot reach the teacher at {_shown(teacher.url)}: {error!r}") from error
    except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
        raise LabError(f"{_shown(teacher.url)} lists no model. Does the URL end in /v1?") from error


def _shown(url: str) -> str:
    """Without a password."""
    return url.rpartition("@")[2]
