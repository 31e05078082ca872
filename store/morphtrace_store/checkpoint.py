"""Hard links to the embedded engine's files, as they last were when all were known to be whole.

The engine never changes a part or a table's definition in place, so a link keeps it as it was, and
takes no space while the engine still has it.
"""

import errno
import os
import re
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from morphtrace.errors import UnavailableError

_KEPT = re.compile(r"(?:all|\d+)(?:_\d+){3,4}|.+\.sql")  # parts, and definitions
_DELETION = "mutation_*.txt"
_COMPLETE = "complete"
_UNFINISHED = "tmp_"  # which the engine, too, takes for rubbish
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)

_Entries = dict[str, int]  # inodes, by the name of the link: "TABLE'S FOLDER.NAME"


class Checkpoint:
    """Safe across threads. A crash at any moment leaves files that the engine can start on."""

    def __init__(self, engine_folder: Path) -> None:
        self._tables = engine_folder / "store"
        self._links = engine_folder / "checkpoint"
        self._lock = threading.Lock()
        self._kept: _Entries = {}

    def is_behind(self) -> bool:
        return self._entries() != self._kept

    def advance(self, all_is_whole: Callable[[], bool]) -> bool:
        """Keep what the engine has now, if `all_is_whole` vouches for it afterwards."""
        with self._lock:
            staged: _Entries = {}
            try:
                entries = self._stage(staged)
                if not all_is_whole():
                    return False
                new = {name: entries[name] for name in staged.keys() & entries.keys()}
                for name in new:
                    self._unfinished(name).replace(self._links / name)
                    del staged[name]
                if new:
                    _sync(self._links)
                    self._kept |= new
            finally:
                for name in staged:
                    _remove(self._unfinished(name))
            # A part goes after those it replaced, or a crash here would bring deleted rows back.
            for name in sorted(self._kept.keys() - entries.keys(), key=_generation):
                _remove((self._links / name).replace(self._unfinished(name)))
                del self._kept[name]
            return True

    def restore(self) -> None:
        """Undo all that the engine did since. It must not be running."""
        if not (self._links / _COMPLETE).exists():
            self._begin()
            return
        for rubbish in self._links.glob(f"{_UNFINISHED}*"):
            _remove(rubbish)
        kept = {link.name for link in self._links.iterdir()} - {_COMPLETE}
        for name in self._entries():
            original, link = self._original(name), self._links / name
            if name not in kept or (link.is_file() and not link.samefile(original)):
                _remove(original)
        # A deletion would start again at once, and may be what the disk has no room for.
        for deletion in self._tables.glob(f"*/*/{_DELETION}"):
            deletion.unlink()
        for name in kept - self._entries().keys():
            original = self._original(name)
            unfinished = original.with_name(f"{_UNFINISHED}restored")
            original.parent.mkdir(parents=True, exist_ok=True)
            _link(self._links / name, unfinished)
            unfinished.replace(original)
        self._kept = self._entries()

    def _begin(self) -> None:
        _remove(self._links)
        self._links.mkdir(parents=True)
        self._kept = {}
        self.advance(lambda: True)
        (self._links / _COMPLETE).touch()
        _sync(self._links)
        _sync(self._links.parent)

    def _stage(self, staged: _Entries) -> _Entries:
        """Link what is new, until a second look shows that no merge has come in between."""
        entries, earlier = self._entries(), None
        while entries != earlier:
            for name, inode in entries.items():
                if inode not in (self._kept.get(name), staged.get(name)):
                    staged[name] = inode
                    try:
                        _link(self._original(name), self._unfinished(name))
                    except FileNotFoundError:
                        if self._entries().get(name) == inode:
                            raise
            entries, earlier = self._entries(), entries
        return entries

    def _entries(self) -> _Entries:
        return {
            f"{table.name}.{entry.name}": entry.inode()
            for group in _listed(self._tables)
            for table in _listed(group)
            for entry in _listed(table)
            if _KEPT.fullmatch(entry.name)
        }

    def _original(self, name: str) -> Path:
        table, _, entry = name.partition(".")
        return self._tables / table[:3] / table / entry

    def _unfinished(self, name: str) -> Path:
        return self._links / f"{_UNFINISHED}{name}"


def _generation(name: str) -> list[int]:
    """A part's name ends in how often it was merged and, if any, its last deletion."""
    return [int(number) for number in name.split("_")[3:] if number.isdigit()]


def _listed(folder: os.PathLike[str]) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _link(source: Path, target: Path) -> None:
    _remove(target)
    if source.is_file():
        _link_file(source, target)
        return
    target.mkdir()
    for file in source.iterdir():
        _link_file(file, target / file.name)
    _sync(target)


def _link_file(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        raise UnavailableError(
            f"The embedded store needs hard links, and one to {source} was refused "
            f"({error.strerror}). Set MORPHTRACE_HOME to a folder that allows them."
        ) from error


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
