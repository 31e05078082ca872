"""Redact whole spans."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import orjson

from morphtrace import schema
from morphtrace.records import SpanData
from morphtrace.redaction.credentials import is_secret_field
from morphtrace.redaction.fields import Role, role_of
from morphtrace.redaction.findings import Detector
from morphtrace.redaction.fragments import is_cut_off, without_fragments
from morphtrace.redaction.memory import CleanTexts
from morphtrace.redaction.placeholders import PSEUDONYM, Tagger
from morphtrace.redaction.sifting import doubtful
from morphtrace.redaction.text import TextRedactor

KEY_VARIABLE = "MORPHTRACE_REDACTION_KEY"
DROPPED = "[dropped]"

_ONE_WORD = re.compile(r"[A-Za-z0-9_.:-]{1,80}")
_SHORT_VALUE = 200
_LONG_AND_RECURRING = frozenset({schema.TOOL_DEFINITIONS, schema.SYSTEM_INSTRUCTIONS})
_SMALLEST_PERSONAL_NUMBER = 1_000_000
# In a sentence these digits could be an order number. As a user's id they are a phone number.
_BARE_PHONE = re.compile(r"1?[2-9][0-9]{9}|0[0-9]{9,10}|[2-9][0-9]{10,12}")

# A span, attributes in it, the name of one, and the field and text to search.
_Waiting = list[tuple[SpanData, dict[str, Any], str, tuple[str, str]]]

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
        self._sifts = content and not (patterns or detectors)
        self._last_resource: tuple[dict[str, Any], dict[str, Any]] = ({}, {})
        self._known_clean = CleanTexts()
        self._logged_faults: set[type] = set()

    def span(self, span: SpanData) -> None:
        """Redact in place. What cannot be redacted is dropped, and named in TRUNCATED."""
        self.spans((span,))

    def spans(self, spans: Sequence[SpanData]) -> None:
        """As `span`, but quicker: most texts need no change, which one search of them all shows."""
        waiting: _Waiting = []
        for span in spans:
            trace_id = span.trace_id
            self._redact_attributes(span, span.attributes, waiting)
            span.name = self._line(self._names, span.name, trace_id)
            if span.error:
                # Errors quote their input, so they count as content.
                span.error = self._line(self._text, span.error, trace_id) if self._content else ""
            for event in span.events:
                event.name = self._line(self._names, event.name, trace_id)
                self._redact_attributes(span, event.attributes, waiting)
            if span.resource:
                span.resource = self._resource(span.resource)
        try:
            unsure = doubtful([searched for _, _, _, searched in waiting])
        except Exception:  # the one that cannot be read is dropped below
            unsure = set(range(len(waiting)))
        for place, (span, attributes, name, (_, text)) in enumerate(waiting):
            if place in unsure:
                self._redact_attribute(span, attributes, name)
            elif _may_recur(name, text):
                self._known_clean.remember(name, text)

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

    def _redact_attributes(
        self, span: SpanData, attributes: dict[str, Any], waiting: _Waiting
    ) -> None:
        """Redact all but the texts that only a search could change, which are left `waiting`."""
        known_clean = self._known_clean
        for pair in attributes.copy().items():
            name, value = pair
            if type(value) is str:
                if (len(value) <= _SHORT_VALUE or _may_recur(name, value)) and pair in known_clean:
                    continue
                if (
                    self._sifts
                    and (field := _searched_as(name)) is not None
                    and not value.isdigit()  # as a user's id, it may be a bare phone number
                    and not (name == schema.OUTPUT_MESSAGES and is_cut_off(value))
                ):
                    waiting.append((span, attributes, name, (field, value)))
                    continue
            elif (name, "") in known_clean and _is_figure(name, value):
                continue
            self._redact_attribute(span, attributes, name)

    def _redact_attribute(self, span: SpanData, attributes: dict[str, Any], name: str) -> None:
        value = attributes.get(name)
        safe_name, redacted, is_figure = DROPPED, None, False
        try:
            safe_name = self._names.redact(name, "", span.trace_id)
            is_figure = _is_figure(name, value)
            redacted = value if is_figure else self._attribute(name, value, span.trace_id)
        except Exception as error:
            self._log(error)
            earlier = span.attributes.get(schema.TRUNCATED)
            earlier = earlier if isinstance(earlier, list | tuple) else []
            span.attributes[schema.TRUNCATED] = [*earlier, safe_name]
        if redacted is None or safe_name != name:
            attributes.pop(name, None)
        elif is_figure:
            self._known_clean.remember(name, "")
        elif type(value) is str and redacted == value and _may_recur(name, value):
            self._known_clean.remember(name, value)
        if redacted is not None:
            attributes[safe_name] = redacted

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


def _may_recur(name: str, text: str) -> bool:
    return len(text) <= _SHORT_VALUE or name in _LONG_AND_RECURRING


def _is_figure(name: str, value: object) -> bool:
    if type(value) is int:
        return value < _SMALLEST_PERSONAL_NUMBER or str(name).startswith("gen_ai.")
    return type(value) is float or type(value) is bool


@lru_cache(maxsize=2048)
def _searched_as(name: object) -> str | None:
    """The field under which this attribute's text is searched. None if the name alone matters."""
    if not isinstance(name, str) or is_secret_field(name) or doubtful([("", name)]):
        return None
    return "" if role_of(name) is Role.IDENTITY else name


def _ids_and_scores(documents: Any) -> str:
    listed = orjson.loads(documents) if isinstance(documents, str) else documents
    kept = [{key: item[key] for key in ("id", "score") if key in item} for item in listed]
    return orjson.dumps(kept).decode()
