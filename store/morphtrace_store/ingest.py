"""From OTLP bytes to records that may be stored: decoded, in the one schema, and redacted.

Every store command reads the settings here, so the decoders are imported only when used.
"""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from morphtrace.errors import InputError
from morphtrace.redaction import Redactor
from morphtrace_store.otlp.batch import Batch


class RedactionSettings(BaseModel):
    """The `[redaction]` settings, for spans that come from any tracer."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    patterns: dict[str, str] = Field(
        default={}, description="More to redact: a name for each, and a regular expression."
    )
    content: bool = Field(
        default=True, description="Whether to keep messages and other texts at all."
    )
    key: SecretStr | None = Field(
        default=None, description="Keys the hashes in placeholders and pseudonyms."
    )

    def redactor(self) -> Redactor:
        key = self.key.get_secret_value() if self.key else None
        return Redactor(patterns=self.patterns, content=self.content, key=key)


def read_traces(body: bytes, redactor: Redactor, *, json: bool = False) -> Batch:
    """Read an ExportTraceServiceRequest, or raise BadPayload."""
    from morphtrace_store.cleaning import clean
    from morphtrace_store.otlp import from_json, from_protobuf

    if json:
        return clean(from_json.decode_traces(from_json.parse(body), len(body)), redactor)
    return clean(from_protobuf.decode_traces(body), redactor)


def read_logs(body: bytes, redactor: Redactor, *, json: bool = False) -> Batch:
    """Read an ExportLogsServiceRequest, or raise BadPayload."""
    from morphtrace_store.cleaning import clean
    from morphtrace_store.otlp import from_json, from_protobuf

    if json:
        return clean(from_json.decode_logs(from_json.parse(body), len(body)), redactor)
    return clean(from_protobuf.decode_logs(body), redactor)


def read_file(path: Path, redactor: Redactor) -> Iterator[Batch | InputError]:
    """Yield each request in a file, or what is wrong with it."""
    from morphtrace_store.cleaning import clean
    from morphtrace_store.otlp.files import decode_file

    for item in decode_file(path):
        yield item if isinstance(item, InputError) else clean(item, redactor)
