"""Redact one text. If it is JSON, only the strings and numbers that need it are rewritten."""

import json
import re
from collections.abc import Mapping, Sequence

import orjson

from morphtrace import schema
from morphtrace.errors import MorphtraceError
from morphtrace.redaction.credentials import is_secret_field
from morphtrace.redaction.findings import Detector, Finding, without_overlaps
from morphtrace.redaction.memory import CleanTexts
from morphtrace.redaction.placeholders import PLACEHOLDER, Tagger, kind_name
from morphtrace.redaction.scan import scan

UNICODE_ESCAPE = re.compile(r"\\u")
_BETWEEN_PLACEHOLDERS = re.compile(r"[^\0\s](?:[^\0]*[^\0\s])?")
_JSON_START = re.compile(r'\s*[\[{"]')
_JSON_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?[0-9][0-9.eE+-]*|[{}]')
# Their values are the format's own words, which a name detector must not be asked about.
_STRUCTURAL_FIELDS = frozenset({"role", "type", "finish_reason"})
_RUN_FIELDS = (schema.RUN_RESULT, schema.RUN_ITEM)  # their numbers are our own figures
_FIELD_REACH = 32
_REMEMBERED_LENGTH = 48


class TextRedactor:
    def __init__(
        self, patterns: Mapping[str, str], detectors: Sequence[Detector], tagger: Tagger
    ) -> None:
        self._patterns = [(kind_name(name), _compile(name, patterns[name])) for name in patterns]
        self._detectors = tuple(detectors)
        self._has_own_rules = bool(patterns or detectors)
        self._tagger = tagger
        self._known_clean = CleanTexts()  # JSON keys, roles, span names

    def redact(self, text: str, field: str, trace_id: str) -> str:
        """`field` is the name that the text is stored under: "phone" says what digits are."""
        is_short = len(text) <= _REMEMBERED_LENGTH
        if is_short and (field, text) in self._known_clean:
            return text
        redacted = self._redact(text, field, trace_id)
        if is_short and redacted == text:
            self._known_clean.remember(field, text)
        return redacted

    def _redact(self, text: str, field: str, trace_id: str) -> str:
        if len(text) >= 4 and is_secret_field(field) and not PLACEHOLDER.fullmatch(text):
            return self._tagger.placeholder("SECRET", text, trace_id)
        if _JSON_START.match(text):
            if not self._has_own_rules and not _may_hold_data(text, field):
                return text
            if _is_json(text):
                return self._redact_json(text, field, trace_id)
        findings = _scan_field(text, field)
        if self._has_own_rules:
            findings += self._find_by_own_rules(text, field)
        if not findings:
            return text
        pieces = []
        position = 0
        for start, end, kind in without_overlaps(findings):
            pieces += [
                text[position:start],
                self._tagger.placeholder(kind, text[start:end], trace_id),
            ]
            position = end
        return "".join(pieces) + text[position:]

    def _redact_json(self, document: str, field: str, trace_id: str) -> str:
        fields = [field]  # the current key of each open object

        def rewrite(token: re.Match[str]) -> str:
            literal, colon = token.groups()
            if token[0] == "{":
                fields.append("")
                return "{"
            if token[0] == "}":
                fields.pop()
                return "}"
            if literal is None:
                value = token[0]
                if not value.isdigit() or field in _RUN_FIELDS:
                    return value
            else:
                value = json.loads(literal) if "\\" in literal else literal[1:-1]
            if colon:
                fields[-1] = value
            redacted = self.redact(value, "type" if colon else fields[-1], trace_id)
            return token[0] if redacted == value else _quote(redacted) + (colon or "")

        return _JSON_TOKEN.sub(rewrite, document)

    def _find_by_own_rules(self, text: str, field: str) -> list[Finding]:
        found = [
            Finding(*match.span(), kind)
            for kind, pattern in self._patterns
            for match in pattern.finditer(text)
        ]
        if field not in _STRUCTURAL_FIELDS:
            for detector in self._detectors:
                found += [
                    Finding(start, end, kind_name(kind)) for start, end, kind in detector(text)
                ]
        if any(not 0 <= start <= end <= len(text) for start, end, _ in found):
            raise ValueError("a detector gave a position outside the text")
        # An earlier pass's placeholders stay as they are; what lies between them is redacted.
        free = PLACEHOLDER.sub(lambda match: "\0" * len(match[0]), text) if found else text
        return [
            Finding(*part.span(), kind)
            for start, end, kind in found
            for part in _BETWEEN_PLACEHOLDERS.finditer(free, start, end)
        ]


def _compile(name: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise MorphtraceError(
            f'The redaction pattern "{name}" is not a regular expression: {error}. Correct it.'
        ) from None


def lead_of(field: str) -> str:
    """A field's name is read as the words before its text."""
    return f"{field[-_FIELD_REACH:]} \n"


def _scan_field(text: str, field: str, in_json: bool = False) -> list[Finding]:
    lead = lead_of(field)
    if not (found := scan(lead + text, in_json)):
        return found
    shift = len(lead)
    return [
        Finding(max(0, start - shift), end - shift, kind)
        for start, end, kind in found
        if end > shift  # the name is itself never a finding
    ]


def _may_hold_data(document: str, field: str) -> bool:
    """Scan JSON without parsing it, reading `\\uXXXX` escapes at any depth of nesting."""
    if "\\" in document and UNICODE_ESCAPE.search(document):
        while "\\\\" in document:
            document = document.replace("\\\\", "\\")
        document = document.encode("raw_unicode_escape").decode("raw_unicode_escape", "ignore")
    return bool(_scan_field(document, field, in_json=True))


def _is_json(text: str) -> bool:
    try:
        # Unlike orjson, this reads NaN and half a surrogate pair, which Python apps do write.
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _quote(text: str) -> str:
    try:
        return orjson.dumps(text).decode()
    except orjson.JSONEncodeError:  # half a surrogate pair can be written only as an escape
        return json.dumps(text)
