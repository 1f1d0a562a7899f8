"""What a stopped `hdflow learn` need not do again: its vectors and its marks. It holds no text."""

import hashlib
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager

import platformdirs
from pydantic_core import to_json


class Progress:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("PRAGMA synchronous = OFF")
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, outcome BLOB)")

    async def once(self, key: object, work: Callable[[], Awaitable[bytes]]) -> bytes:
        digest = _digest(key)
        if found := self._database.execute("SELECT outcome FROM done WHERE key = ?", [digest]).fetchone():
            return bytes(found[0])
        outcome = await work()
        self._database.execute("INSERT OR REPLACE INTO done VALUES (?, ?)", [digest, outcome])
        return outcome

    def forget(self) -> None:
        self._database.execute("DELETE FROM done")


@contextmanager
def progress_of(*run: object) -> Iterator[Progress]:
    """It is in the user's cache folder until the run ends without an exception."""
    folder = platformdirs.user_cache_path("hdflow") / "learning"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{_digest(run)}.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        yield Progress(database)
    path.unlink(missing_ok=True)


def _digest(key: object) -> str:
    return hashlib.sha256(to_json(key)).hexdigest()[:32]
