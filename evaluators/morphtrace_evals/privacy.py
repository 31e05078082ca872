"""The rules for all that leaves a run: its spans and its webhooks."""

from morphtrace.redaction import Redactor
from morphtrace.replay import stricter_redactor
from morphtrace_evals.settings import load_settings
from morphtrace_store.ingest import RedactionSettings


def run_redactor() -> Redactor:
    """The `[redaction]` settings, together with the rules of a target's own `init()`."""
    settings = load_settings(RedactionSettings, "redaction")
    key = settings.key.get_secret_value() if settings.key else None
    return stricter_redactor(settings.patterns, content=settings.content, key=key)


def keeps_content(redactor: Redactor) -> bool:
    return redactor.value("text", "") is not None
