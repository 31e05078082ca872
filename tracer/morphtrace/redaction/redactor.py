"""Redact whole spans."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import orjson

from morphtrace import schema
from morphtrace.records import SpanData
from morphtrace.redaction.fields import Role, role_of
from morphtrace.redaction.findings import Detector
from morphtrace.redaction.fragments import without_fragments
from morphtrace.redaction.memory import CleanTexts
from morphtrace.redaction.placeholders import PSEUDONYM, Tagger
from morphtrace.redaction.text import TextRedactor

KEY_VARIABLE = "MORPHTRACE_REDACTION_KEY"
DROPPED = "[dropped]"

_ONE_WORD = re.compile(r"[A-Za-z0-9_.:-]{1,80}")
_SHORT_VALUE = 200
_LONG_AND_RECURRING = frozenset({schema.TOOL_DEFINITIONS, schema.SYSTEM_INSTRUCTIONS})
_SMALLEST_PERSONAL_NUMBER = 1_000_000
# In a sentence these digits could be an order number. As a user's id they are a phone number.
_BARE_PHONE = re.compile(r"1?[2-9][0-9]{9}|0[0-9]{9,10}|[2-9][0-9]{10,12}")

logger = logging.getLogger("morphtrace")


class Redactor:
    """Replaces personal data and secrets with placeholders. Threads may share one.

    `patterns` maps a name to a regular expression, and `detectors` find what no pattern can.
    Without `content`, messages and other texts are dropped. `key`, by default the variable
    MORPHTRACE_REDACTION_KEY, keys the hashes in placeholders and pseudonyms.
    """

    def __init__(
        self,
        *,
        patterns: Mapping[str, str] = MappingProxyType({}),
        detectors: Sequence[Detector] = (),
        content: bool = True,
        key: str | None = None,
    ) -> None:
        self._tagger = Tagger(key or os.environ.get(KEY_VARIABLE))
        self._text = TextRedactor(patterns, detectors, self._tagger)
        # A name detector would take "claude" or "support-bot" for a person.
        self._names = TextRedactor(patterns, (), self._tagger) if detectors else self._text
        self._content = content
        self._last_resource: tuple[dict[str, Any], dict[str, Any]] = ({}, {})
        self._known_clean = CleanTexts()
        self._logged_faults: set[type] = set()

    def span(self, span: SpanData) -> None:
        """Redact in place. What cannot be redacted is dropped, and named in TRUNCATED."""
        trace_id = span.trace_id
        dropped = self._redact_attributes(span.attributes, trace_id)
        span.name = self._line(self._names, span.name, trace_id)
        if span.error:
            # Errors quote their input, so they count as content.
            span.error = self._line(self._text, span.error, trace_id) if self._content else ""
        for event in span.events:
            event.name = self._line(self._names, event.name, trace_id)
            dropped += self._redact_attributes(event.attributes, trace_id)
        if span.resource:
            span.resource = self._resource(span.resource)
        if dropped:
            earlier = span.attributes.get(schema.TRUNCATED)
            earlier = earlier if isinstance(earlier, list | tuple) else []
            span.attributes[schema.TRUNCATED] = [*earlier, *dropped]

    def value(self, value: Any, trace_id: str) -> Any:
        """Return a redacted copy of any content; None if content is off or redaction fails."""
        if not self._content:
            return None
        try:
            return self._walk(self._text, value, "", trace_id)
        except Exception as error:
            self._log(error)
            return None

    def user(self, user_id: str) -> str:
        """Return the id itself or, if it holds personal data, a stable pseudonym."""
        if PSEUDONYM.fullmatch(user_id):
            return user_id
        try:
            is_personal = (
                _BARE_PHONE.fullmatch(user_id) or self._text.redact(user_id, "", "") != user_id
            )
        except Exception as error:
            self._log(error)
            is_personal = True
        return self._tagger.pseudonym(user_id) if is_personal else user_id

    def _redact_attributes(self, attributes: dict[str, Any], trace_id: str) -> list[str]:
        dropped = []
        known_clean = self._known_clean
        for name, value in attributes.copy().items():
            kind = type(value)
            if kind is str:
                is_figure = False
                recurs = len(value) <= _SHORT_VALUE or name in _LONG_AND_RECURRING
                if recurs and (name, value) in known_clean:
                    continue
            else:
                recurs = False
                is_figure = _is_count(name, value) if kind is int else kind is float or kind is bool
                if is_figure and (name, "") in known_clean:
                    continue
            safe_name = DROPPED
            try:
                safe_name = self._names.redact(name, "", trace_id)
                redacted = value if is_figure else self._attribute(name, value, trace_id)
            except Exception as error:
                self._log(error)
                dropped.append(safe_name)
                redacted = None
            if redacted is None or safe_name != name:
                del attributes[name]
            elif is_figure or (recurs and redacted == value):
                known_clean.remember(name, "" if is_figure else value)
            if redacted is not None:
                attributes[safe_name] = redacted
        return dropped

    def _attribute(self, name: str, value: Any, trace_id: str) -> Any:
        role = role_of(name)
        if role is Role.CONTENT:
            return self._content_attribute(name, value, trace_id)
        if role is Role.STRUCTURE and isinstance(value, str) and _ONE_WORD.fullmatch(value):
            return value
        if role is Role.IDENTITY and isinstance(value, str | int):
            pseudonym = self.user(str(value))
            return value if pseudonym == str(value) else pseudonym
        is_label = name.startswith(("gen_ai.", "morphtrace.", "feature_flag.", "error."))
        return self._walk(self._names if is_label else self._text, value, name, trace_id)

    def _content_attribute(self, name: str, value: Any, trace_id: str) -> Any:
        if self._content or isinstance(value, int):
            value = self._walk(self._text, value, name, trace_id)
            if name == schema.OUTPUT_MESSAGES and isinstance(value, str):
                return without_fragments(value, self._tagger, trace_id)
            return value
        if name == schema.DOCUMENTS:
            return self._names.redact(_ids_and_scores(value), name, trace_id)
        return None

    def _walk(self, rules: TextRedactor, value: Any, field: str, trace_id: str) -> Any:
        if isinstance(value, str):
            return rules.redact(value, field, trace_id)
        if value is None or isinstance(value, float | bool):
            return value
        if isinstance(value, int):
            redacted = rules.redact(str(value), field, trace_id)
            return value if redacted == str(value) else redacted
        if isinstance(value, list | tuple):
            items = [self._walk(rules, item, field, trace_id) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, Mapping):
            return {
                self._walk(self._names, key, "", trace_id): self._walk(
                    rules, item, str(key), trace_id
                )
                for key, item in value.items()
            }
        if isinstance(value, bytes):
            text = rules.redact(value.decode("utf-8", "surrogateescape"), field, trace_id)
            return text.encode("utf-8", "surrogateescape")
        return rules.redact(str(value), field, trace_id)

    def _line(self, rules: TextRedactor, text: str, trace_id: str) -> str:
        try:
            return rules.redact(text, "", trace_id)
        except Exception as error:
            self._log(error)
            return DROPPED

    def _resource(self, resource: Mapping[str, Any]) -> Mapping[str, Any]:
        """Spans share their resource, so it is redacted once, and never in place."""
        original, redacted = self._last_resource
        if resource != original:
            original = dict(resource)
            try:
                redacted = self._walk(self._names, original, "", "")
            except Exception as error:
                self._log(error)
                redacted = {}
            redacted = original if redacted == original else redacted
            self._last_resource = original, redacted
        return resource if redacted is original else redacted

    def _log(self, error: Exception) -> None:
        # The error's message may quote the text, so only its type is logged.
        if type(error) not in self._logged_faults:
            self._logged_faults.add(type(error))
            logger.warning("Redaction failed (%s): the content was dropped", type(error).__name__)


def _is_count(name: str, value: int) -> bool:
    return value < _SMALLEST_PERSONAL_NUMBER or name.startswith("gen_ai.")


def _ids_and_scores(documents: Any) -> str:
    listed = orjson.loads(documents) if isinstance(documents, str) else documents
    kept = [{key: item[key] for key in ("id", "score") if key in item} for item in listed]
    return orjson.dumps(kept).decode()
