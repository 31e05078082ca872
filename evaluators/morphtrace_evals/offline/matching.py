"""Hold one reply against its case's expected answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.comparators import Comparator, CompareSettings
from morphtrace_evals.comparators.base import alternatives, answer_of
from morphtrace_evals.comparators.facts import negation_differs
from morphtrace_evals.comparators.structured import Fields, ToolCallComparator
from morphtrace_evals.comparators.text import TextComparator
from morphtrace_evals.comparators.wording import is_free_text
from morphtrace_evals.offline.citations import mentions, without_citations
from morphtrace_evals.offline.settings import EvalSettings
from morphtrace_evals.offline.shapes import DoesNotFit, Path, Shape, label_text
from morphtrace_evals.offline.spreadsheets import with_decimal_point
from morphtrace_evals.outputs import normalise_label, parse_json, parse_number
from morphtrace_evals.targets.model import Reply

CLASS_FIELDS = ("intent", "label", "category", "class", "topic", "type")
_FORMS = ("bare", "fenced", "embedded")
_FORM_FAULTS = {
    "fenced": "the JSON is in a code fence",
    "embedded": "the JSON has other text around it",
    "broken": "the JSON is broken",
    "absent": "the output holds no JSON",
}
_LONGEST_PHRASE_WORDS = 5
_CODE = re.compile(r"[A-Z]{2,}|[A-Za-z]+(?:_[A-Za-z0-9]+)+")  # TRANSFER, card_arrival
_CLAUSE_END = re.compile(r"[,.;!?] |[，。；！？\n]")


@dataclass(frozen=True, slots=True)
class FieldMatch:
    path: Path
    expected: Any
    given: Any
    right: bool


@dataclass(frozen=True, slots=True)
class Match:
    correct: bool | None = None  # None: nothing is expected
    given: Any = None  # the parsed JSON or the plain answer, if it can be read
    form: str | None = None  # of the JSON, if JSON is expected
    fault: str | None = None  # why the output cannot be read
    fields: tuple[FieldMatch, ...] = ()


def is_rag(case: Case) -> bool:
    return (
        bool(case.must_cite or case.relevant_chunks or case.chunks) or case.answerable is not None
    )


def comparator_for(cases: Sequence[Case]) -> str:
    """Choose from the cases alone, so that every target and every run is held to one rule."""
    plain = [c for c in cases if c.expected not in (None, []) and not is_structured(c.expected)]
    expected = [alternatives(case.expected)[0] for case in plain]
    distinct = set(expected)
    if not distinct:
        return "text"
    is_closed = 2 * len(distinct) <= len(expected)
    is_prose = 4 * sum(map(is_free_text, distinct)) > len(distinct)
    if is_prose and is_closed:  # "who are you" is a label, where many cases share it
        is_prose = any(len(text.split()) > _LONGEST_PHRASE_WORDS for text in distinct)
    if is_closed or all(map(_CODE.fullmatch, distinct)):
        cases = plain  # labels stay labels beside the questions of a RAG suite
    if is_prose or any(case.must_cite for case in cases):
        return "text"
    if any(map(is_rag, cases)) and not is_closed:
        return "text"
    return "number" if not is_closed and all(map(parse_number, distinct)) else "label"


def is_structured(expected: Any) -> bool:
    """A list of plain values means any one of them."""
    if isinstance(expected, list):
        return any(isinstance(item, dict | list) for item in expected)
    return isinstance(expected, dict)


class Matcher:
    def __init__(
        self,
        settings: EvalSettings,
        compare: CompareSettings,
        shape: Shape | None,
        comparator: Comparator | None,
    ) -> None:
        """Without a `comparator`, plain answers are read as free text."""
        self._settings = settings
        self._shape = None if shape is None or shape.is_label else shape
        self._text = TextComparator(compare)
        self._fields = Fields(compare, self._text)
        self._comparator = comparator

    async def match(self, case: Case, reply: Reply) -> Match:
        expected = case.expected
        if self._shape or is_structured(expected):
            found = self._read_json(reply, expected)
        elif expected is None or reply.error is not None:
            return Match(None if expected is None else False)
        elif reply.tool_calls:
            correct = await ToolCallComparator(self._fields, self._text).correct(reply, expected)
            return Match(correct, ", ".join(call.name for call in reply.tool_calls))
        else:
            return await self._match_plain(case, reply)
        if expected is None:
            return found
        readable = found.form is not None and found.fault is None
        if isinstance(expected, dict):
            fields = [
                FieldMatch(
                    path,
                    wanted,
                    given,
                    readable and await self._fields.includes(given, wanted, path),
                )
                for path, wanted, given in self._leaves(expected, found.given, ())
            ]
            correct = readable and all(field.right for field in fields)
            return replace(found, correct=correct, fields=tuple(fields))
        if not readable:
            return replace(found, correct=False)
        if is_structured(expected) or isinstance(found.given, list):
            return replace(found, correct=await self._fields.includes(found.given, expected, ()))
        plain = await self._match_plain(case, replace(reply, output=as_text(found.given)))
        return replace(found, correct=plain.correct, given=plain.given)

    def _read_json(self, reply: Reply, expected: Any) -> Match:
        if reply.error is not None:
            return Match()
        if reply.tool_calls:
            return self._fitted(_called(reply, expected), "bare")
        output = parse_json(answer_of(reply))
        if output.form not in _FORMS[: _FORMS.index(self._settings.accept_json) + 1]:
            return Match(form=output.form, fault=_FORM_FAULTS[output.form])
        if isinstance(expected, dict) and not isinstance(output.value, dict):
            return Match(form="invalid", fault="the JSON is not an object")
        return self._fitted(output.value, output.form)

    def _fitted(self, value: Any, form: str) -> Match:
        if value is None:
            return Match(form="broken", fault="the output holds no value that can be read")
        try:
            return Match(given=self._shape.read(value) if self._shape else value, form=form)
        except DoesNotFit as fault:
            return Match(form="invalid", fault=f"the JSON does not fit the schema: {fault}")

    def _leaves(self, expected: Any, given: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
        for key, wanted in expected.items():
            field = (*path, key)
            # A sheet's header may have given the field its capital.
            spelled = key.lower() if key.istitle() else key
            value = given.get(key, given.get(spelled)) if isinstance(given, dict) else None
            if self._fields.ignores(field):
                continue
            if isinstance(wanted, dict) and wanted:
                yield from self._leaves(wanted, value, field)
            elif isinstance(value, float | int) and (number := with_decimal_point(wanted)):
                yield field, number, value
            else:
                yield field, wanted, value

    async def _match_plain(self, case: Case, reply: Reply) -> Match:
        answer = answer_of(reply)
        if reply.chunks or case.chunks:
            ids = [chunk.id for chunk in reply.chunks or case.chunks]
            answer = without_citations(answer, ids).strip()
        if answer.startswith(("{", "[", "```")) and (output := parse_json(answer)).parsed:
            if isinstance(output.value, list) and isinstance(case.expected, list):
                return Match(
                    await self._fields.includes(output.value, case.expected, ()), output.value
                )
            answer = self._label_in(output.value) or answer
        if not answer:
            return Match(False, fault="the output is empty")
        if self._comparator:
            return Match(await self._comparator.correct(Reply(answer), case.expected), answer)
        for wanted in alternatives(case.expected):
            if await self._states(answer, wanted):
                return Match(True, answer)
        return Match(False, answer)

    def _label_in(self, value: Any) -> str | None:
        """A plain label is held against the one field that gives the class."""
        if not isinstance(value, dict):
            return as_text(value)
        names = [self._settings.class_field] if self._settings.class_field else CLASS_FIELDS
        texts = [name for name, given in value.items() if isinstance(given, str)]
        name = next((name for name in (*names, "answer", *texts, *value) if name in value), None)
        return None if name is None else as_text(value[name])

    async def _states(self, answer: str, wanted: str) -> bool:
        """A short answer, such as a name or a date, is looked for; a long one is compared."""
        if label_text(answer) == label_text(wanted):
            return True
        if is_phrase(wanted):
            return any(
                mentions(clause, normalise_label(wanted)) and not negation_differs(clause, wanted)
                for clause in (answer, *_CLAUSE_END.split(answer))
            )
        return mentions(answer, wanted) or await self._text.same_meaning(answer, wanted)


def is_phrase(expected: str) -> bool:
    if expected.isascii():
        return len(expected.split()) <= _LONGEST_PHRASE_WORDS or not is_free_text(expected)
    return len(expected) <= 3 * _LONGEST_PHRASE_WORDS


def _called(reply: Reply, expected: Any) -> Any:
    """Return the tool calls in the shape that `expected` has; None if their JSON is broken."""
    if any(isinstance(call.arguments, str) for call in reply.tool_calls):
        return None
    calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
    if isinstance(expected, list):
        return calls
    is_call = isinstance(expected, dict) and expected.keys() == {"name", "arguments"}
    return calls[0] if is_call else calls[0]["arguments"]
