"""The routes that the remote store talks to. They carry typed queries, never SQL."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_store.protocol import Store
from morphtrace_store.records import LogEvent
from morphtrace_store.wire import (
    NEXT_PAGE,
    answer_adapter,
    query_types,
    question_adapter,
)

_MAX_BODY_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Deletion:
    users: tuple[str, ...] = ()
    trace_ids: tuple[str, ...] = ()


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > _MAX_BODY_BYTES:
            raise HTTPException(413, "The body is over 64 MiB.")
    return bytes(body)


Body = Annotated[bytes, Depends(_body)]


def build_router(store: Store) -> APIRouter:
    router = APIRouter(prefix="/api", include_in_schema=False)

    @router.post("/query/{name}")
    def query(name: str, body: Body) -> Response:
        def answer() -> Response:
            kind = query_types().get(name)
            if kind is None:
                raise MorphtraceError("The server does not know this query. Upgrade it.")
            found = store.ask(question_adapter(kind).validate_json(body))
            return Response(answer_adapter(kind).dump_json(found), media_type="application/json")

        return _explained(answer)

    @router.post("/dump")
    def dump(after: str | None = None) -> Response:
        def answer() -> Response:
            lines, following = store.dump(after)
            headers = {NEXT_PAGE: following} if following else None
            return Response(lines, headers=headers, media_type="application/jsonl")

        return _explained(answer)

    @router.post("/admin/restore")
    def restore(body: Body) -> Response:
        return _explained(lambda: store.restore(body))

    @router.post("/admin/events")
    def events(body: Body) -> Response:
        read = question_adapter(list[LogEvent]).validate_json
        return _explained(lambda: store.write((), read(body)))

    @router.post("/admin/delete")
    def delete(body: Body) -> Response:
        def answer() -> int:
            asked = question_adapter(Deletion).validate_json(body)
            return store.delete(users=asked.users, trace_ids=asked.trace_ids)

        return _explained(answer)

    return router


def _explained(work: Callable[[], Any]) -> Response:
    """Answer with the result, or with an error that the command can show as its own."""
    try:
        result = work()
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the body"
        return JSONResponse({"error": f"The server could not read {place}: {fault['msg']}."}, 400)
    except MorphtraceError as error:
        status = 503 if isinstance(error, UnavailableError) else 400
        return JSONResponse({"error": str(error)}, status)
    return result if isinstance(result, Response) else JSONResponse(result)
