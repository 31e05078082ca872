"""The store behind a `morphtrace serve`, reached over HTTP."""

import http.client
import socket
from collections.abc import Sequence
from typing import cast
from urllib.parse import urlencode, urlsplit

import orjson

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace.otlp import Batch
from morphtrace.records import SpanData
from morphtrace_store.paging import PagedStore
from morphtrace_store.protocol import Answer, Query
from morphtrace_store.records import LogEvent
from morphtrace_store.wire import NEXT_PAGE, answer_adapter, query_name, question_adapter

_TIMEOUT_SECONDS = 600  # a deletion rewrites part of the store
_BYTES_AT_ONCE = 8 << 20
_EVENTS_AT_ONCE = 1000


class RemoteStore(PagedStore):
    """Each call has its own connection, and follows no redirect or proxy with the token."""

    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urlsplit(url)
            port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        except ValueError:
            port = None
        if not port or parts.scheme not in ("http", "https") or not parts.hostname:
            raise MorphtraceError(
                "The endpoint is not a server's address. Write it as http://127.0.0.1:4318."
            )
        if token and not (token.isascii() and token.isprintable()):
            raise MorphtraceError("The token holds a character that no token has. Copy it again.")
        self._address = parts.hostname, port
        self._secure = parts.scheme == "https"
        self._prefix = parts.path.rstrip("/").removesuffix("/v1/traces")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{self._prefix}"

    def write(self, spans: Sequence[SpanData], events: Sequence[LogEvent] = ()) -> None:
        batch = Batch()
        for count, span in enumerate(spans, 1):
            batch.add(span)
            if batch.size >= _BYTES_AT_ONCE or count == len(spans):
                self._post("/v1/traces", batch.body(), "application/x-protobuf")
                batch = Batch()
        for first in range(0, len(events), _EVENTS_AT_ONCE):
            self._post("/api/admin/events", orjson.dumps(events[first : first + _EVENTS_AT_ONCE]))

    def ask(self, query: Query[Answer]) -> Answer:
        kind = type(query)
        question = question_adapter(kind).dump_json(query)
        answer = self._post(f"/api/query/{query_name(kind)}", question)[0]
        try:
            return cast(Answer, answer_adapter(kind).validate_json(answer))
        except ValueError:
            raise UnavailableError(
                f"The answer from {self.url} could not be read. "
                "Check that it is a morphtrace server of this release."
            ) from None

    def delete(self, *, users: Sequence[str] = (), trace_ids: Sequence[str] = ()) -> int:
        given = orjson.dumps({"users": users, "trace_ids": trace_ids})
        return int(self._post("/api/admin/delete", given)[0])

    def dump(self, after: str | None) -> tuple[bytes, str | None]:
        lines, headers = self._post(
            f"/api/dump?{urlencode({'after': after} if after else {})}", b""
        )
        return lines, headers.get(NEXT_PAGE)

    def restore(self, lines: bytes) -> None:
        self._post("/api/admin/restore", lines, "application/jsonl")

    def listens(self) -> bool:
        try:
            socket.create_connection(self._address, timeout=5).close()
        except OSError:
            return False
        return True

    def _post(
        self, path: str, body: bytes, content_type: str = "application/json"
    ) -> tuple[bytes, http.client.HTTPMessage]:
        connect = http.client.HTTPSConnection if self._secure else http.client.HTTPConnection
        connection = connect(*self._address, timeout=_TIMEOUT_SECONDS)
        try:
            headers = self._headers | {"Content-Type": content_type}
            connection.request("POST", self._prefix + path, body, headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise UnavailableError(
                f"No answer from {self.url}: {getattr(error, 'strerror', None) or error}. "
                "Start `morphtrace serve` there, or correct the endpoint."
            ) from None
        finally:
            connection.close()
        if response.status != 200:
            raise self._refusal(response, answer)
        return answer, response.headers

    def _refusal(self, response: http.client.HTTPResponse, answer: bytes) -> MorphtraceError:
        if response.status in (401, 403):
            return MorphtraceError(
                f"{self.url} refused access ({response.status}). "
                "Set MORPHTRACE_TOKEN to a token with the right to do this."
            )
        kind = MorphtraceError if response.status < 500 else UnavailableError
        try:
            return kind(orjson.loads(answer)["error"])
        except (ValueError, KeyError, TypeError):
            return kind(
                f"{self.url} answered {response.status} {response.reason}. "
                "Check that it is a healthy morphtrace server of this release."
            )
