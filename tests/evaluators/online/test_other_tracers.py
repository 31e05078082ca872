"""Arms as apps that do not use the morphtrace tracer record them."""

import json

import pytest
from openfeature import api as openfeature
from openfeature.contrib.hook.opentelemetry import TracingHook
from openfeature.evaluation_context import EvaluationContext
from openfeature.provider.in_memory_provider import InMemoryFlag, InMemoryProvider
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from morphtrace.errors import MorphtraceError
from morphtrace.redaction import Redactor
from morphtrace_store.ingest import read_traces
from tests.evaluators.online.traffic import request


class Provider(InMemoryProvider):
    """It names no variants, and cannot answer for the last few users."""

    def resolve_string_details(self, flag_key, default_value, evaluation_context=None):
        number = int(evaluation_context.targeting_key)
        if number >= 80:
            raise ConnectionError("the flag service is down")
        details = super().resolve_string_details(flag_key, default_value, evaluation_context)
        details.value, details.variant = ("blue", "绿")[number % 2], None
        return details


def test_openfeature_flags_give_arms_and_a_failed_evaluation_gives_none(ab):
    exporter, tracing = InMemorySpanExporter(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(exporter))
    flags = {
        "colour": InMemoryFlag("blue", {"blue": "blue"}),
        "rerank": InMemoryFlag("on", {"on": True}),
    }
    openfeature.set_provider_and_wait(Provider(flags))
    client = openfeature.get_client()
    client.add_hooks([TracingHook()])
    for number in range(90):
        user = {"user.id": f"u{number}@example.com"}
        with tracing.get_tracer("app").start_as_current_span("answer", attributes=user):
            client.get_string_value("colour", "grey", EvaluationContext(str(number)))
            client.get_boolean_value("rerank", False, EvaluationContext(str(number)))
            client.get_boolean_value("misspelt", False, EvaluationContext(str(number)))
    openfeature.clear_providers()
    body = encode_spans(exporter.get_finished_spans()).SerializeToString()

    colour = ab("colour", read_traces(body, Redactor()).spans)
    assert {name: arm.users for name, arm in colour.arms.items()} == {"blue": 40, "绿": 40}
    assert ab("rerank").arms["on"].users == 90
    with pytest.raises(MorphtraceError, match="no experiment 'misspelt'"):
        ab("misspelt")


def test_any_attribute_can_name_the_arm(ab):
    places = [
        lambda arm: {"metadata": json.dumps({"variant": arm, "note": "variant"})},
        lambda arm: {"metadata": {"variant": arm}},
        lambda arm: {"metadata.variant": arm},
    ]
    spans = request(None, None, "none", steps=[{"metadata": '{"variant": null}'}])
    for user in range(120):
        step = places[user % 3]((2, "1")[user % 2])
        failure = None if user % 2 else "parse"
        spans += request(None, None, f"u{user}", steps=[step], failure=failure, service="web")

    seen = ab(None, spans, by="metadata.variant")
    assert (seen.decision, seen.observational, seen.control) == ("roll_back", True, "1")
    assert {name: arm.users for name, arm in seen.arms.items()} == {"1": 60, "2": 60}
    plan = {"metadata.variant": {"shares": {"1": 9, "2": 1}}}
    planned = ab(None, by="metadata.variant", settings={"experiments": plan})
    assert (planned.observational, planned.validity.ratio_alarm) == (False, True)
    assert ab(None, by="service.name").arms["web"].requests == 120
    with pytest.raises(MorphtraceError, match="No matching request has a value"):
        ab(None, by="metadata.')--")
