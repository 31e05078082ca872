"""Spans of made-up requests."""

import json
from datetime import datetime, timedelta, timezone
from itertools import count

from morphtrace import schema
from morphtrace.records import SpanData, SpanEvent

START = datetime.now(timezone.utc).replace(microsecond=0) - timedelta(days=20)
HALVES = {"a": 0.5, "b": 0.5}
_ids = count(1)


def day(number):
    return START + timedelta(days=number)


def llm(model="m", prompt="answer", version="v1", **sampling):
    return {
        schema.OPERATION: "chat",
        schema.REQUEST_MODEL: model,
        schema.PROMPT_NAME: prompt,
        schema.PROMPT_VERSION: version,
        **{f"gen_ai.request.{name}": value for name, value in sampling.items()},
    }


def request(
    experiment,
    arm,
    user,
    *,
    at=0.0,
    ms=100.0,
    failure=None,
    weights=None,
    steps=(),
    feedback=None,
    service="shop",
    attributes=None,
):
    """`at` is in days. Each step takes 10 ms."""
    trace, root = f"{next(_ids):016x}" * 2, f"{1:016x}"
    start = int(START.timestamp()) * 10**9 + round(at * 86_400e6) * 1000
    own = {schema.REQUEST: "answer", schema.USER: user, schema.FAILURE: failure} | (
        attributes or {}
    )
    exposure = {schema.EXPERIMENT: experiment, schema.ARM: arm}
    if weights:
        exposure[schema.ARM_WEIGHTS] = json.dumps(weights)
    own = {key: value for key, value in own.items() if value is not None}
    spans = [SpanData(trace, root, None, "answer", start, start + round(ms * 1e6), own)]
    if experiment:
        spans[0].events.append(SpanEvent(schema.EXPOSURE_EVENT, start, exposure))
    for index, step in enumerate([*steps, *([{schema.FEEDBACK: feedback}] if feedback else [])]):
        begin = start + index * 10**7
        spans.append(SpanData(trace, f"{index + 2:016x}", root, "step", begin, begin + 10**7, step))
    for span in spans:
        span.resource = {schema.SERVICE: service}
    return spans


def arm(experiment, name, users, *, fails=0.0, days=8, **options):
    """One request a user, at the start or `days` later, with failures at even steps."""
    return [
        span
        for user in range(users)
        for span in request(
            experiment,
            name,
            f"{name}{user}",
            at=days * (user % 2),
            failure="parse" if int((user + 1) * fails) > int(user * fails) else None,
            **options,
        )
    ]
