"""Reading a run file, whole or cut short, without holding its calls or items in memory."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import orjson

from morphtrace.errors import InputError, MorphtraceError
from morphtrace.home import home
from morphtrace.records import Chunk
from morphtrace_evals.tables import read_text
from morphtrace_evals.targets.model import Reply, ToolCall

FORMAT = 1
RUNS = "runs"
HEAD, RECORDS, END = "run_file", "run_records", "run_end"
OPENING, CLOSING = f',"{RECORDS}":['.encode(), b"]}"


class SavedCall(NamedTuple):
    key: str
    target: str
    case: str
    slot: str
    operator: str | None
    input: str
    request: dict[str, Any] | None  # of a model; an app gets only the input
    reply: Reply
    reused: bool  # made by an earlier run
    spans: list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class SavedRun:
    path: Path
    id: str
    kind: str
    suite: str
    source: str
    seed: int
    start_ns: int
    targets: list[dict[str, Any]]  # each one's name and configuration
    config: dict[str, Any]
    end: dict[str, Any]
    summary: dict[str, Any]  # the result without its items

    @property
    def finished(self) -> bool:
        return bool(self.end)

    @property
    def details(self) -> dict[str, Any]:
        return dict(self.end.get("details", {}))

    @property
    def result(self) -> dict[str, Any]:
        return self.summary | {self.end["items"]: list(self.items())}

    def items(self) -> Iterator[dict[str, Any]]:
        """A gate's fragile cases, or an eval's scored cases."""
        with self.path.open("rb") as file:
            if not (_is_by_line(file.readline()) and _opens_items(_result_line(file))):
                yield from orjson.loads(read_text(self.path))[self.end["items"]]
                return
            for line in takewhile(lambda line: not line.startswith(b"]"), file):
                yield orjson.loads(line.removeprefix(b","))

    def calls(self) -> Iterator[SavedCall]:
        frames: dict[int, dict[str, Any]] = {}
        for record in _records(self.path):
            if "key" not in record:
                frames[record["frame"]] = record["request"]
                continue
            request = None
            if "frame" in record:
                frame = frames[record["frame"]]
                request = {**frame, "messages": [*frame["messages"], record["message"]]}
            yield SavedCall(
                record["key"],
                record["target"],
                record["case"],
                record["slot"],
                record["operator"],
                record["input"],
                request,
                parse_reply(record["reply"]),
                record.get("reused", False),
                record.get("spans", []),
            )


def run_paths() -> list[Path]:
    """Return this folder's run files, newest first."""
    return sorted((home() / RUNS).glob("*.json"), reverse=True)


def read_run(name: Path | str) -> SavedRun:
    """Read a finished run, given its file, its id or the start of its id."""
    run = read_any_run(_locate(name))
    if not run.finished:
        remedy = "Finish it with --resume"
        raise InputError(run.path, None, cause="this run did not finish", remedy=remedy)
    return run


def read_any_run(path: Path) -> SavedRun:
    try:
        document = _outline(path)
        head = dict(document.pop(HEAD))
        if (version := head.pop("format")) != FORMAT:
            cause = f"the run file has format {version}, not {FORMAT}"
            raise InputError(
                path, None, cause=cause, remedy="Read it with the version that made it"
            )
        del document[RECORDS]
        end = document.pop(END, {})
        document.pop(end.get("items"), None)
        return SavedRun(path, **head, end=end, summary=document)
    except OSError as error:
        raise InputError(path, None, cause=str(error.strerror), remedy="Check the path") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        remedy = "Use a file that gate or eval saved with -o NAME.json"
        raise InputError(path, None, cause="not a run file", remedy=remedy) from None


def read_head(path: Path) -> dict[str, Any]:
    """Return what a run was started with, or nothing if the file is no run's."""
    with path.open("rb") as file:
        try:
            return dict(orjson.loads(file.readline() + CLOSING)[HEAD])
        except (ValueError, LookupError, TypeError):
            return {}


def parse_reply(values: Mapping[str, Any]) -> Reply:
    fields = dict(values)
    fields["tool_calls"] = tuple(ToolCall(**call) for call in fields.get("tool_calls", ()))
    for name in ("retrieved", "chunks"):
        if fields.get(name) is not None:
            fields[name] = tuple(Chunk(**chunk) for chunk in fields[name])
    return Reply(**fields)


def _locate(name: Path | str) -> Path:
    text = str(name)
    if Path(name).exists() or not text.isalnum():
        return Path(name)
    found = [path for path in run_paths() if path.stem.rpartition("-")[2].startswith(text)]
    if len(found) != 1:
        cause = "several runs' ids start with" if found else "no file or run is called"
        raise MorphtraceError(f'{cause} "{text}". Give a run file, or a run\'s whole id.')
    return found[0]


def _is_by_line(first: bytes) -> bool:
    """False once a formatter has laid the JSON out in its own way."""
    return first.startswith(b"{") and first.rstrip().endswith(OPENING)


def _result_line(file: BinaryIO) -> bytes:
    return next((line for line in file if line.startswith(b"]")), CLOSING)


def _opens_items(result_line: bytes) -> bool:
    return result_line[-8:].rstrip().endswith(b"[")


def _outline(path: Path) -> Any:
    with path.open("rb") as file:
        first = file.readline()
        if not _is_by_line(first):
            return orjson.loads(read_text(path))
        last = _result_line(file)
        if _opens_items(last):
            file.seek(-8, os.SEEK_END)
            last += CLOSING if file.read().rstrip().endswith(b"\n" + CLOSING) else b""
    try:
        return orjson.loads(first + last)
    except orjson.JSONDecodeError:  # stopped while its result was being written
        return orjson.loads(first + CLOSING)


def _records(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as file:
        if not _is_by_line(file.readline()):
            yield from orjson.loads(read_text(path))[RECORDS]
            return
        for line in file:
            if line.startswith(b"]"):
                return
            try:
                record = orjson.loads(line.removeprefix(b","))
            except orjson.JSONDecodeError:  # the line that was being written at a crash
                return
            yield record
