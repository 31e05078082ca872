"""Writing a run file: one JSON document, a record a line, each handed to the system at once.

    {"run_file":{...},"run_records":[
    {"frame":0,"request":{...}}
    ,{"key":...,"frame":0,"message":{...},"reply":{...}}
    ],"run_end":{...},"verdict":...,"items":[
    {...}
    ,{...}
    ]}

A frame is a request without its last message, so a long system prompt is not written for each call.
"""

import sys
import time
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Protocol

import orjson

from morphtrace import starting
from morphtrace.home import home, make_folder
from morphtrace.records import SpanData
from morphtrace.replay import redactor
from morphtrace_evals.privacy import run_redactor
from morphtrace_evals.runs import saved
from morphtrace_evals.runs.saved import SavedCall, SavedRun
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.targets.model import Call, Reply, Target
from morphtrace_evals.targets.secrets import Secrets, hide_by_name

_FRAMES_KEPT = 256


class Described(Protocol):
    """What a run's first line says of a target, or of replies that were recorded elsewhere."""

    @property
    def name(self) -> str: ...
    @property
    def config(self) -> dict[str, Any]: ...
    @property
    def secrets(self) -> tuple[str, ...]: ...


def new_id() -> str:
    return f"{starting.new_id(128):032x}"


class RunFile:
    def __init__(self, head: dict[str, Any], secrets: Secrets, earlier: SavedRun | None) -> None:
        self.id: str = head["id"]
        self.start_ns: int = head["start_ns"]
        began = datetime.fromtimestamp(self.start_ns / 1e9, timezone.utc)
        name = f"{began:%Y%m%dT%H%M%S.%f}-{head['kind']}-{self.id}.json"
        self.path: Path = make_folder(home(), saved.RUNS) / name
        self._secrets = secrets
        self._frames: dict[bytes, int] = {}
        self._resumed: dict[str, Reply] = {}
        self._separator = b""
        # It takes its name only once it holds all that the earlier run did.
        unnamed = self.path.with_suffix(".starting")
        with unnamed.open("xb") as self._file:
            self._file.write(self._encode({saved.HEAD: head})[:-1] + saved.OPENING + b"\n")
            if earlier:
                self._take_over(earlier)
        self._file = unnamed.rename(self.path).open("ab")

    @classmethod
    def start(
        cls,
        kind: str,
        suite: str,
        targets: Sequence[Described],
        settings: RunSettings,
        config: Mapping[str, Any] | None = None,
    ) -> "RunFile":
        """Begin a run; under `resume`, with the finished calls of the last one like it."""
        run_redactor()  # a fault in its settings must show before a call is paid for
        secrets = Secrets(secret for target in targets for secret in target.secrets)
        described = secrets.hide([{"name": target.name, **target.config} for target in targets])
        same = {"format": saved.FORMAT, "kind": kind, "suite": suite, "targets": described}
        head = same | {
            "id": new_id(),
            "source": settings.source,
            "seed": settings.seed,
            "start_ns": time.time_ns(),
            "config": config or {},
        }
        return cls(head, secrets, _last_like(same) if settings.resume else None)

    def __enter__(self) -> "RunFile":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._file.close()
        if kind is KeyboardInterrupt:
            _say("Stopped. To go on from here, run the same command with --resume.")

    def resumed(self, key: str) -> Reply | None:
        return self._resumed.pop(key, None)

    def add(
        self,
        key: str,
        target: Target,
        call: Call,
        request: dict[str, Any],
        reply: Reply,
        *,
        spans: Sequence[SpanData] = (),
        reused: bool = False,
    ) -> None:
        for span in spans:
            redactor().span(span)
        operator = call.variant.operator if call.variant else None
        sent = None if target.is_app else request
        plain = orjson.loads(orjson.dumps(spans, default=_plain)) if spans else []
        self._add(
            SavedCall(
                key,
                target.name,
                call.case.id,
                call.slot,
                operator,
                call.text,
                sent,
                reply,
                reused,
                plain,
            )
        )
        self._file.flush()

    def finish(
        self,
        result: Mapping[str, Any],
        *,
        items: str,
        group_by: str | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        """Close the document with the result's keys.

        `items` names the result's list of which each entry becomes a span, and `group_by` the
        entries' key that groups them. `details` stay in the file.
        """
        end = {"end_ns": time.time_ns(), "items": items, "group_by": group_by}
        summary = {name: value for name, value in result.items() if name != items}
        closing = self._encode({saved.END: end | {"details": details or {}}, **summary, items: []})
        self._file.writelines((b"],", memoryview(closing)[1 : -len(saved.CLOSING)], b"\n"))
        self._separator = b""
        for item in result[items]:
            self._write(item)
        self._file.write(saved.CLOSING + b"\n")
        self._file.close()

    def _take_over(self, earlier: SavedRun) -> None:
        for call in earlier.calls():
            if call.reply.error is None:
                self._resumed[call.key] = call.reply
                # Only a finished run has sent its calls' spans.
                self._add(call._replace(reused=True, spans=[]) if earlier.finished else call)
        _say(f"Resuming run {earlier.id[:8]}, which has {len(self._resumed):,} finished calls.")

    def _add(self, call: SavedCall) -> None:
        record: dict[str, Any] = {
            "key": call.key,
            "target": call.target,
            "case": call.case,
            "slot": call.slot,
            "operator": call.operator,
            "input": call.input,
            "reply": call.reply,
        }
        if call.request is not None:
            *earlier, record["message"] = call.request["messages"]
            record["frame"] = self._frame({**call.request, "messages": earlier})
        if call.reused:
            record["reused"] = True
        if call.spans:
            record["spans"] = call.spans
        self._write(record)

    def _frame(self, request: dict[str, Any]) -> int:
        encoded = orjson.dumps(request)
        if encoded not in self._frames:
            if len(self._frames) == _FRAMES_KEPT:
                self._frames.clear()  # numbers are used again, so a reader too keeps only so many
            self._frames[encoded] = len(self._frames)
            self._write({"frame": self._frames[encoded], "request": hide_by_name(request)})
        return self._frames[encoded]

    def _write(self, record: object) -> None:
        self._file.write(self._separator + self._encode(record) + b"\n")
        self._separator = b","

    def _encode(self, value: Any) -> bytes:
        encoded = orjson.dumps(value)
        if self._secrets.found_in(encoded):
            return orjson.dumps(self._secrets.hide(orjson.loads(encoded)))
        return encoded


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _last_like(head: dict[str, Any]) -> SavedRun | None:
    wanted = orjson.loads(orjson.dumps(head))
    for path in saved.run_paths():
        found = saved.read_head(path)
        if all(found.get(name) == value for name, value in wanted.items()):
            return saved.read_any_run(path)
    _say("There is no earlier run with these targets to resume, so this one starts afresh.")
    return None


def _say(message: str) -> None:
    print(message, file=sys.stderr)
