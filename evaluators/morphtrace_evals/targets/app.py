"""An app behind its own HTTP endpoint."""

import os
import sys
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import orjson
from pydantic import BaseModel

from morphtrace.config import LOOPBACK
from morphtrace.marks import SECRET_VARIABLE
from morphtrace.replay import baggage
from morphtrace_evals.cases.texts import map_texts
from morphtrace_evals.targets.answers import app_reply
from morphtrace_evals.targets.endpoint import endpoint, variable
from morphtrace_evals.targets.http import load_client
from morphtrace_evals.targets.model import Attempt, Call, CallFailed, Refused, Reply, root_span_id
from morphtrace_evals.targets.prompt import fill
from morphtrace_evals.targets.secrets import hide_by_name, secrets_among
from morphtrace_evals.targets.settings import TargetSettings


class AppTarget:
    is_app = True

    def __init__(
        self,
        name: str,
        url: str,
        settings: TargetSettings,
        output_schema: Mapping[str, Any] | type[BaseModel] | None,
    ) -> None:
        load_client()
        key = variable(settings.api_key_env) if settings.api_key_env else None
        self._endpoint = endpoint(f"[targets.{name}] url", url, key=key, headers=settings.headers)
        is_local = urlsplit(self._endpoint.url).hostname in LOOPBACK
        if not is_local and not os.environ.get(SECRET_VARIABLE):
            print(
                f"warning: if {name} is behind a proxy, it takes these calls for real requests. "
                f"Set the same {SECRET_VARIABLE} here and in the app.",
                file=sys.stderr,
            )
        self._settings = settings
        self.name = name
        self.secrets = (*self._endpoint.secrets, *secrets_among(settings.body))
        self.output_schema = output_schema
        rest = {"answer_path", "chunks_path", "arms", "prompt_version"}
        self.config: dict[str, Any] = {
            "url": self._endpoint.shown,
            "headers": hide_by_name(settings.headers),
            "body": hide_by_name(settings.body),
            **settings.model_dump(include=rest, exclude_defaults=True),
        }

    def request(self, call: Call) -> dict[str, Any]:
        return {
            "input": call.text,
            "arms": {**call.case.arms, **self._settings.arms},
            "body": map_texts(self._settings.body, lambda template: fill(template, call)),
        }

    async def send(self, request: dict[str, Any], attempt: Attempt) -> Reply:
        mark = {
            "baggage": baggage(attempt.run_id, request["arms"]),
            "traceparent": f"00-{attempt.trace_id}-{root_span_id(attempt.trace_id)}-01",
        }
        try:
            content = await attempt.http.post(
                self._endpoint, request["body"], mark, attempt.timeout
            )
        except CallFailed as failed:
            # The app may already have acted on it, unless it turned the request away.
            failed.retry = isinstance(failed, Refused)
            raise
        return app_reply(self._answer(content))

    def _answer(self, content: bytes) -> Any:
        settings = self._settings
        try:
            value = orjson.loads(content)
        except orjson.JSONDecodeError:
            value = content.decode(errors="replace") or None
        if settings.answer_path is None and settings.chunks_path is None:
            # Beside the answer there is often a request id, which would flip on every call.
            has_answer = isinstance(value, dict) and "answer" in value and "chunks" not in value
            return value["answer"] if has_answer else value
        # Only when told: a model's answer under another name must not go unchecked.
        if settings.answer_path == "":
            return {"chunks": _pick(value, settings.chunks_path or "chunks")}
        answer = _pick(value, settings.answer_path or "answer")
        if settings.chunks_path is None:
            return answer
        return {"answer": answer, "chunks": _pick(value, settings.chunks_path)}


def _pick(value: Any, path: str) -> Any:
    try:
        for step in filter(None, path.split(".")):
            value = value[int(step) if isinstance(value, list) else step]
    except (LookupError, TypeError, ValueError):
        raise CallFailed(f'the app\'s reply has nothing at "{path}"', "parse") from None
    return value
