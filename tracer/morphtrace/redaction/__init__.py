"""Take personal data and secrets out of spans, and put made-up values back for a replay."""

from morphtrace.redaction.findings import Detector, Finding
from morphtrace.redaction.placeholders import PLACEHOLDER, fill_placeholders
from morphtrace.redaction.redactor import Redactor

__all__ = ["PLACEHOLDER", "Detector", "Finding", "Redactor", "fill_placeholders"]
