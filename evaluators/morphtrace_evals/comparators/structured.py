"""JSON outputs and tool calls, compared field by field."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import orjson

from morphtrace_evals.comparators.base import alternatives, answer_of
from morphtrace_evals.comparators.exact import same_quantity
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.comparators.text import TextComparator
from morphtrace_evals.comparators.wording import is_free_text
from morphtrace_evals.outputs import Quantity, normalise_label, parse_json, parse_number
from morphtrace_evals.targets.model import Reply, ToolCall

Path = tuple[str, ...]

# What a model says about its answer, as opposed to the answer.
_COMMENTARY = re.compile(
    "reason|explanation|rationale|justification|thought|thinking|analysis|evidence|summary|comment"
    "|note|理由|原因|解释|分析|说明|摘要",
    re.IGNORECASE,
)
_CONFIDENCE = re.compile("confidence|probability|置信度", re.IGNORECASE)
# However long, these name one thing.
_NAMING = re.compile(r"(?:^|_)(?:id|name|address|label|intent|category|code|sql|url|path)$", re.I)


class Fields:
    """Compares JSON values. Key order, list order and a null for a missing key do not matter."""

    def __init__(self, settings: CompareSettings, text: TextComparator) -> None:
        self._settings = settings
        self._text = text

    async def same(self, a: Any, b: Any, path: Path = ()) -> bool:
        if isinstance(a, dict | list) and _is_copy(a, b):
            return True
        if isinstance(a, dict) and isinstance(b, dict):
            for key in self._compared_keys(a, b, path):
                if not await self.same(a.get(key), b.get(key), (*path, key)):
                    return False
            return True
        if isinstance(a, list) and isinstance(b, list):
            return await self._same_lists(a, b, path)
        if isinstance(a, str) and isinstance(b, str):
            if a == b or self._is_exact(path):
                return a == b
            if self._is_text(a, path) or self._is_text(b, path):
                return await self._text.same_meaning(a, b)
        first, second = _quantity(a), _quantity(b)
        if first and second:
            return same_quantity(first, second, self._settings.tolerance)
        if isinstance(a, str | bool) and isinstance(b, str | bool):
            return normalise_label(str(a)) == normalise_label(str(b))
        return a is None and b is None

    async def includes(self, given: Any, expected: Any, path: Path = ()) -> bool:
        """Like `same`, but only for the keys that `expected` has."""
        if not (isinstance(given, dict) and isinstance(expected, dict)):
            return await self.same(given, expected, path)
        if _is_copy(given, expected):
            return True
        for key, wanted in expected.items():
            field = (*path, str(key))
            if not self.ignores(field) and not await self.includes(given.get(key), wanted, field):
                return False
        return True

    def ignores(self, path: Path) -> bool:
        return _is_listed(path, self._settings.ignore_fields)

    def has_text(self, value: Any, path: Path = ()) -> bool:
        """Tell whether comparing such a value may need embeddings."""
        if isinstance(value, dict):
            keys = self._compared_keys(value, value, path)
            return any(self.has_text(value[key], (*path, key)) for key in keys)
        if isinstance(value, list):
            return any(self.has_text(item, path) for item in value)
        return isinstance(value, str) and self._is_text(value, path)

    def _is_exact(self, path: Path) -> bool:
        """A retriever's chunks are ids, even where they read as numbers or as sentences."""
        is_chunk = path == ("chunks",) and not _is_listed(path, self._settings.text_fields)
        return is_chunk or _is_listed(path, self._settings.exact_fields)

    def _is_text(self, value: str, path: Path) -> bool:
        if self._is_exact(path):
            return False
        if _is_listed(path, self._settings.text_fields):
            return True
        return not (path and _NAMING.search(path[-1])) and is_free_text(value)

    def _compared_keys(self, a: dict[str, Any], b: dict[str, Any], path: Path) -> list[str]:
        keys = [key for key in a | b if not self.ignores((*path, key))]
        chosen = self._settings.exact_fields + self._settings.text_fields
        answers = [
            key
            for key in keys
            if _is_listed((*path, key), chosen)
            or not (_is_commentary(key, a.get(key)) or _is_commentary(key, b.get(key)))
        ]
        # With nothing else in the object, the commentary is the answer.
        return answers or keys

    async def _same_lists(self, a: list[Any], b: list[Any], path: Path) -> bool:
        if len(a) != len(b):
            return False
        # Numbers are coordinates or a series, whose order is part of the answer.
        ordered = _is_listed(path, self._settings.exact_fields) or all(
            isinstance(item, int | float) for item in a
        )
        # Sorted alike, equal items meet at the first try.
        left, right = (a, list(b)) if ordered else (sorted(a, key=repr), sorted(b, key=repr))
        for item in reversed(left):
            last = len(right) - 1
            for index in range(last, last - 1 if ordered else -1, -1):
                if await self.same(item, right[index], path):
                    del right[index]
                    break
            else:
                return False
        return True


class JsonComparator:
    def __init__(self, fields: Fields) -> None:
        self._fields = fields

    async def same(self, a: Reply, b: Reply) -> bool | None:
        first, second = parse_json(answer_of(a)), parse_json(answer_of(b))
        if not (first.parsed and second.parsed):
            return None
        return await self._fields.same(first.value, second.value)

    async def correct(self, reply: Reply, expected: Any) -> bool:
        given, wanted = parse_json(answer_of(reply)), _structured(expected)
        if not given.parsed:
            return False
        if isinstance(given.value, dict) and not isinstance(wanted, dict):
            # A bare label is right if one of the fields gives it.
            labels = set(map(normalise_label, alternatives(wanted)))
            return any(normalise_label(str(value)) in labels for value in given.value.values())
        return await self._fields.includes(given.value, wanted)


class ToolCallComparator:
    """The same tools with the same arguments, in any order. Text beside a call is ignored."""

    def __init__(self, fields: Fields, text: TextComparator) -> None:
        self._fields = fields
        self._text = text

    async def same(self, a: Reply, b: Reply) -> bool | None:
        if not (_is_readable(a) and _is_readable(b)):
            return None
        if not a.tool_calls and not b.tool_calls:
            return await self._text.same(a, b)
        if sorted(call.name for call in a.tool_calls) != sorted(call.name for call in b.tool_calls):
            return False
        for name in {call.name for call in a.tool_calls}:
            if not await self._fields.same(list(_arguments(a, name)), list(_arguments(b, name))):
                return False
        return True

    async def correct(self, reply: Reply, expected: Any) -> bool:
        """`expected` is a tool's name, `{"name": …, "arguments": …}`, or a list of those."""
        if not _is_readable(reply):
            return False
        if not reply.tool_calls:
            return isinstance(expected, str) and await self._text.correct(reply, expected)
        wanted = _structured(expected)
        unmatched = list(reply.tool_calls)
        for one in wanted if isinstance(wanted, list) else [wanted]:
            matches = [call for call in unmatched if await self._is_call(call, one)]
            if not matches:
                return False
            unmatched.remove(matches[0])
        return not unmatched

    async def _is_call(self, call: ToolCall, wanted: Any) -> bool:
        if not isinstance(wanted, dict):
            return normalise_label(call.name) == normalise_label(str(wanted))
        if "name" in wanted and wanted.keys() <= {"name", "arguments"}:
            arguments = _structured(wanted.get("arguments", {}))
            return call.name == wanted["name"] and await self._fields.includes(
                call.arguments, arguments
            )
        return await self._fields.includes(call.arguments, wanted)


def _is_copy(a: Any, b: Any) -> bool:
    """Most answers are, and need no walk. Python's own equality would take `true` for 1."""
    sort = orjson.OPT_SORT_KEYS
    try:
        return bool(a == b and orjson.dumps(a, option=sort) == orjson.dumps(b, option=sort))
    except orjson.JSONEncodeError:
        return False


def _is_readable(reply: Reply) -> bool:
    if reply.error is not None or any(isinstance(call.arguments, str) for call in reply.tool_calls):
        return False
    return bool(reply.tool_calls or answer_of(reply))


def _arguments(reply: Reply, name: str) -> Iterator[Any]:
    return (call.arguments for call in reply.tool_calls if call.name == name)


def _structured(expected: Any) -> Any:
    """A spreadsheet's cell holds JSON as text."""
    value = parse_json(expected).value if isinstance(expected, str) else None
    return value if isinstance(value, dict | list) else expected


def _is_listed(path: Path, names: tuple[str, ...]) -> bool:
    return bool(path and names) and (path[-1] in names or ".".join(path) in names)


def _is_commentary(key: str, value: Any) -> bool:
    if isinstance(value, str):
        return _COMMENTARY.search(key) is not None and is_free_text(value)
    return isinstance(value, int | float) and _CONFIDENCE.search(key) is not None


def _quantity(value: Any) -> Quantity | None:
    if isinstance(value, str):
        return parse_number(value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return Quantity(Decimal(str(value)), "") if is_number else None
