"""Living beside the app's own tracer provider and other tracers."""

from collections import OrderedDict
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

from opentelemetry import trace
from opentelemetry.context import Context

from morphtrace import schema
from morphtrace.config import Config
from morphtrace.diagnostics import guarded
from morphtrace.otlp import is_client_call
from morphtrace.records import SpanData
from morphtrace.runtime import runtime

SCOPE_NAME = "morphtrace"
_REMEMBERED = 10_000
# How other tracers mark a span as a model call: attribute -> values.
_MODEL_CALL_MARKS = {
    schema.OPERATION: ("chat", "text_completion", "generate_content", "embeddings"),
    "openinference.span.kind": ("LLM", "EMBEDDING"),
    "llm.request.type": ("chat", "completion", "embedding"),
    "langfuse.observation.type": ("generation", "embedding"),
}
# Tracers of one SDK, some of which set their attributes only when the call ends.
_SDK_SCOPE_ENDINGS = (".openai", ".openai.v1", ".openai_v2", ".anthropic", ".ollama")

own_traces: OrderedDict[int, str | None] = OrderedDict()  # trace id -> run id, if a replay
left_out: OrderedDict[int, None] = OrderedDict()  # ids of spans that are exported in our own form
last_started: ContextVar[Any] = ContextVar("morphtrace.last_started", default=None)
_listened_to: WeakSet[Any] = WeakSet()
_joined: "AppProvider | None" = None


def _remember(recent: OrderedDict[int, Any], key: int, value: str | None) -> None:
    recent[key] = value
    if len(recent) > _REMEMBERED:
        recent.popitem(last=False)


def note_trace(trace_id: int, run_id: str | None) -> None:
    if _joined is not None:
        _remember(own_traces, trace_id, run_id)


def leave_out(span: trace.Span) -> None:
    _remember(left_out, span.get_span_context().span_id, None)


def scope_name(span: Any) -> str:
    return str(getattr(getattr(span, "instrumentation_scope", None), "name", ""))


def is_model_call(span: Any) -> bool:
    """Whether this is another tracer's SDK span for a model call."""
    scope = scope_name(span)
    if scope in ("", SCOPE_NAME):
        return False
    marked = any(span.attributes.get(key) in values for key, values in _MODEL_CALL_MARKS.items())
    return marked or scope.endswith(_SDK_SCOPE_ENDINGS)


@guarded
def adopt_cover(current: Context) -> Any:
    """Return the open span that another tracer made for the call now starting, if there is one."""
    # Some tracers make their span the current one; the others are seen as they start it.
    for span in (trace.get_current_span(current), last_started.get()):
        is_open = span is not None and span.is_recording()
        if is_open and is_model_call(span) and span.get_span_context().span_id not in left_out:
            leave_out(span)
            return span
    return None


def _address(url: str) -> tuple[str | None, int | None]:
    parts = urlsplit(url if "://" in url else f"//{url}")
    return "127.0.0.1" if parts.hostname == "localhost" else parts.hostname, parts.port


class AppProvider:
    def __init__(self, provider: Any, config: Config) -> None:
        self.provider = provider
        self.asked = config
        self.config = config
        app_resource = getattr(getattr(provider, "resource", None), "attributes", None)
        if isinstance(app_resource, Mapping):
            own = {k: v for k, v in config.resource.items() if v != "unknown_service"}
            self.config = replace(config, resource={**config.resource, **app_resource, **own})
        self._tracer = guarded(provider.get_tracer)(SCOPE_NAME)
        self._processors: object = None
        self._shares_endpoint = False
        self._listen()

    @guarded
    def _listen(self) -> None:
        if hasattr(self.provider, "add_span_processor") and self.provider not in _listened_to:
            from morphtrace.listener import Listener

            _listened_to.add(self.provider)
            self.provider.add_span_processor(Listener())

    @guarded
    def start_twin(
        self, name: str, attributes: Mapping[str, Any], current: Context, start_ns: int
    ) -> trace.Span | None:
        """Start the span in the app's provider, which decides its ids and its sampling."""
        if self._tracer is None:
            return None
        kind = trace.SpanKind.CLIENT if is_client_call(attributes) else trace.SpanKind.INTERNAL
        # Nothing is redacted yet, so the sampler sees no attribute that can hold content.
        safe = {key: value for key, value in attributes.items() if key == schema.OPERATION}
        twin: trace.Span = self._tracer.start_span(name, current, kind, safe, start_time=start_ns)
        ids, parent = twin.get_span_context(), trace.get_current_span(current).get_span_context()
        return twin if ids.is_valid and ids.span_id != parent.span_id else None

    @guarded
    def shares_endpoint(self) -> bool:
        """Whether one of the app's exporters sends where we would. The SDK has no public way."""
        chain = getattr(self.provider, "_active_span_processor", None)
        processors = getattr(chain, "_span_processors", ())
        if processors is not self._processors and self.config.endpoint:
            exporters = [getattr(processor, "span_exporter", None) for processor in processors]
            urls = [getattr(exporter, "_endpoint", None) for exporter in exporters]
            ours = _address(self.config.endpoint.url)
            self._shares_endpoint = any(_address(url) == ours for url in urls if url)
            self._processors = processors
        return self._shares_endpoint


def has_app_provider() -> bool:
    # The public getter reads the environment each time, which is slow beside the rest of a span.
    return getattr(trace, "_TRACER_PROVIDER", True) is not None


def app_provider() -> AppProvider | None:
    """The app's global provider, which it may set before or after `init`."""
    global _joined
    if not has_app_provider():
        _joined = None
        return None
    provider, config = trace.get_tracer_provider(), runtime.config
    if config is None or type(provider) in (trace.ProxyTracerProvider, trace.NoOpTracerProvider):
        _joined = None
    elif _joined is None or _joined.provider is not provider or _joined.asked is not config:
        _joined = AppProvider(provider, config)
    return _joined


def end_twin(twin: trace.Span, data: SpanData) -> None:
    twin.update_name(data.name)
    twin.set_attributes(data.attributes)
    for event in data.events:
        twin.add_event(event.name, event.attributes, event.time_ns)
    if data.error is not None:
        twin.set_status(trace.Status(trace.StatusCode.ERROR, data.error))
    twin.end(data.end_ns)
