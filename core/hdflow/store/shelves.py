"""Presets' rows and versions, as gateways and workers use them."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic_core import to_json

from hdflow.learning import Feedback, Page, Row, Rule, Stop, Version
from hdflow.store import keys
from hdflow.store.records import Lease
from hdflow.store.script import Script

# Audits stop a version once they are this many times likelier under this many times the errors that it may make.
DRIFT_ODDS, DRIFT_ERRORS = 100, 3


class NoRoom(Exception):
    """A shelf is at a limit. The message says which."""


class Standing(NamedTuple):
    number: int
    rule: Rule | None
    stop: Stop | None


class Contents(NamedTuple):
    state: dict[str, bytes]
    versions: list[Version]
    rows: int
    labelled: int
    waiting: int

    @property
    def number(self) -> int:
        """That of the version in use, or 0."""
        return int(self.state.get("version", 0))

    @property
    def latest_stop(self) -> Stop | None:
        return Stop.model_validate_json(stop) if (stop := self.state.get("latest_stop")) else None

    @property
    def is_stopped(self) -> bool:
        """Whether the version in use is."""
        return any(each.is_stopped_by(self.latest_stop) for each in self.versions if each.number == self.number)

    def count(self, name: Literal["served", "accepted", "tokens", "audits", "wrong"]) -> int:
        """For the version in use."""
        return int(self.state.get(f"{name}:{self.number}", 0))


@dataclass(frozen=True)
class Shelf:
    """A write that would pass a limit raises `NoRoom`."""

    name: str
    max_bytes: int
    _script: Script

    async def keep(self, lease: Lease, version: int, counts: dict[str, int], row: Row | None, waits: bool) -> bool:
        """False if there is no room for the row, even in place of all that have no feedback."""
        kept = await self._script(
            "keep",
            [*keys.of_shelf(self.name), keys.JOB + lease.id],
            *([_stored(row)] if row else []),
            shelf=self.name,
            max_bytes=self.max_bytes,
            id=lease.id,
            token=lease.token,
            version=version,
            counts=counts,
            waits=waits,
            is_sampled=row and row.served and row.served.is_sampled,
        )
        return bool(kept)

    async def add(self, rows: Sequence[Row]) -> None:
        texts = (text for row in rows for text in (_stored(row), to_json(row.feedback)))
        await self._write("add_rows", *texts, ids=[row.id for row in rows])

    async def give_feedback(self, row: Row, feedback: Feedback, precision: float | None) -> None:
        """Only a random sample of accepted answers says how often they are right, so no other row is an audit."""
        audit = None
        if row.served and row.served.is_sampled and row.served.decision == "accept":
            audit = {"version": row.served.version or 0, "is_wrong": not feedback.correct, **_drift_steps(precision)}
        await self._write("feedback", to_json(feedback), id=row.id, audit=audit)

    async def rows(self, ids: Sequence[str]) -> list[Row]:
        """Those that are still there."""
        return _rows(*await self._run("read_rows", ids=ids)) if ids else []

    async def page(self, part: Literal["order", "review"], after: int, limit: int) -> Page[Row]:
        rows, feedback, cursor = await self._run("page_rows", part=part, after=str(after), limit=limit)
        return Page(items=_rows(rows, feedback), next=cursor and cursor.decode())

    async def delete(self, id: str) -> bool:
        return bool(await self._run("delete_row", id=id))

    async def delete_all(self) -> None:
        await self._run("delete_shelf")

    async def upload(self, fitted: bytes) -> str:
        await self._write("upload", fitted, id=(id := hashlib.sha256(fitted).hexdigest()[:32]))
        return id

    async def publish(self, version: Version) -> bool:
        """False if the unpublished data is no longer this version's."""
        return bool(await self._run("publish", to_json(version), id=version.id))

    async def restore(self, number: int) -> bool:
        return bool(await self._run("restore", number=number))

    async def standing(self, number: int | None) -> Standing:
        found, rule, stop = await self._run("standing", number=number)
        return Standing(found, rule and Rule.model_validate_json(rule), stop and Stop.model_validate_json(stop))

    async def data(self, id: str) -> bytes | None:
        data: bytes | None = await self._run("read_data", id=id)
        return data

    async def contents(self) -> Contents:
        state, stored, sizes = await self._run("read_shelf")
        versions = [
            Version.model_validate_json(version).model_copy(update={"number": int(number)})
            for number, version in _pairs(stored).items()
        ]
        return Contents(_pairs(state), sorted(versions, key=lambda version: -version.number), *sizes)

    async def _write(self, operation: str, *texts: bytes, **named: object) -> None:
        match await self._run(operation, *texts, max_bytes=self.max_bytes, **named):
            case b"shelf":
                limit = f"A preset's labelled rows and versions may take {self.max_bytes // 2**20} MB"
                raise NoRoom(f"{limit}, and this would pass that. Delete some, or raise HDFLOW_MAX_LEARNT_MB.")
            case b"redis":
                raise NoRoom("Presets may take half of Redis's memory, and this would pass that. Raise maxmemory.")

    async def _run(self, operation: str, *texts: bytes, **named: object) -> Any:
        return await self._script(operation, keys.of_shelf(self.name), *texts, shelf=self.name, **named)


def _drift_steps(precision: float | None) -> dict[str, float]:
    """What one audit adds to the log-odds of drift. With no precision there is nothing to drift from."""
    if precision is None:
        return {"wrong_step": 0, "right_step": 0, "limit": 1}
    allowed = 1 - precision
    drifted = min(DRIFT_ERRORS * allowed, 1 - precision / 2)
    steps = {"wrong_step": drifted / allowed, "right_step": (1 - drifted) / precision, "limit": DRIFT_ODDS}
    return {name: math.log(odds) for name, odds in steps.items()}


def _stored(row: Row) -> bytes:
    """Its feedback is stored apart, so that the script never has to parse a row."""
    return to_json(row, exclude={"feedback"})


def _rows(rows: list[bytes | None], feedback: list[bytes | None]) -> list[Row]:
    joined = (
        b'%b,"feedback":%b}' % (row[:-1], said or b"null") for row, said in zip(rows, feedback, strict=True) if row
    )
    return [Row.model_validate_json(row) for row in joined]


def _pairs(flat: list[bytes]) -> dict[str, bytes]:
    return {name.decode(): value for name, value in zip(flat[::2], flat[1::2], strict=True)}
