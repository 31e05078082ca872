"""Answers kept across runs, for those who ask with `--cache`."""

import sqlite3

from morphtrace.errors import InputError
from morphtrace.home import home, make_folder


class Cache:
    def __init__(self) -> None:
        path = make_folder(home(), "cache") / "replies.sqlite"
        self._database = sqlite3.connect(path, timeout=30, isolation_level=None)
        try:
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply BLOB)"
            )
        except sqlite3.Error as error:
            self.close()
            raise InputError(path, None, cause=str(error), remedy="Delete the file") from None

    def get(self, key: str) -> bytes | None:
        found = self._database.execute("SELECT reply FROM replies WHERE key = ?", (key,))
        return next((reply for (reply,) in found), None)

    def put(self, key: str, reply: bytes) -> None:
        self._database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (key, reply))

    def close(self) -> None:
        self._database.close()
