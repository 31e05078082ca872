"""Whose fault a failure is likely to be, and the evidence for that."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import orjson

from morphtrace_evals.cases.model import Case
from morphtrace_evals.comparators.base import alternatives
from morphtrace_evals.comparators.wording import is_free_text
from morphtrace_evals.offline.answers import Answer
from morphtrace_evals.offline.citations import mentions
from morphtrace_evals.offline.job import Job
from morphtrace_evals.offline.matching import CLASS_FIELDS, is_structured
from morphtrace_evals.offline.result import Cause
from morphtrace_evals.offline.scoring import Marks, quoted
from morphtrace_evals.offline.shapes import Path, Shape, label_text
from morphtrace_evals.offline.spreadsheets import damage
from morphtrace_evals.outputs import parse_number

Finding = tuple[Cause, str]

# An app that parses its model's output itself raises one of these when it cannot.
_APP_COULD_NOT_PARSE = re.compile(r"(?:JSONDecodeError|ValidationError|OutputParser\w*):")
_TWINS_READ = 50


class Blame:
    def __init__(self, job: Job, by_target: Sequence[Sequence[Answer]]) -> None:
        self._job = job
        self._by_target = by_target

    def cause(self, index: int, answer: Answer, marks: Marks, shape: Shape | None) -> Finding:
        """`index` is the case's place. What nothing later could mend is looked for first."""
        kind, seen = next(iter(marks.faults.items()))
        if answer.error is not None:
            unreadable = answer.reply.failure == "parse" or _APP_COULD_NOT_PARSE.match(answer.error)
            return "format" if unreadable else "infrastructure", answer.error
        if answer.match.correct is False and (why := self._outside_schema(answer, shape)):
            return "data", why
        if kind == "wrong_answer" and (why := _spoilt_label(answer)):
            return "data", why
        if why := marks.faults.get("parse") or self._not_a_label(answer, shape):
            return "format", why
        if kind == "wrong_answer" and (why := self._twin(answer)):
            return "data", f"{seen}; {why}"
        if why := self._retrieval(answer, marks):
            return "retrieval", why
        if kind == "wrong_answer" and self._all_agree(index):
            return "data", f"all {len(self._by_target)} targets agree: {seen}"
        if kind == "no_citation":
            return "format", seen
        if answer.reply.finish_reason == "length" and kind != "no_refusal":
            return "format", f"the token limit cut it off: {seen}"
        had_it = marks.scores.get("mrr") or answer.not_in_context == ()
        return "prompt_or_model", f"{seen}, though the context had the answer" if had_it else seen

    def _labels(self, shape: Shape | None) -> set[str] | None:
        """Return every plain label that is allowed, if the settings or the schema list them."""
        if self._job.settings.labels or shape is None:
            return set(map(label_text, self._job.settings.labels)) or None
        fields = shape.field_names()
        names = (self._job.settings.class_field, *CLASS_FIELDS, *fields[:1])
        return shape.labels(tuple(name for name in names if name in fields)[:1])

    def _outside_schema(self, answer: Answer, shape: Shape | None) -> str | None:
        expected = answer.case.expected
        if is_structured(expected):
            wrong = (each for each in answer.match.fields if not each.right)
            reasons = (shape.forbids(each.path, each.expected) for each in wrong if shape)
            return next(filter(None, reasons), None)
        labels = self._labels(shape)
        if labels and labels.isdisjoint(map(label_text, alternatives(expected))):
            return f"the expected label {quoted(expected)} is not among those allowed"
        return None

    def _not_a_label(self, answer: Answer, shape: Shape | None) -> str | None:
        given, expected = answer.match.given, answer.case.expected
        if answer.match.correct is not False or not isinstance(given, str):
            return None
        if self._job.comparator == "number":
            return None if parse_number(given) else f"{quoted(given)} is not one number"
        if self._job.comparator != "label" or label_text(given) in self._expected_labels:
            return None
        words = given.replace("_", " ")
        if len(given.split()) > 1 or not given.isascii():
            for wanted in alternatives(expected):
                if is_free_text(given) and mentions(words, label_text(wanted)):
                    return f"the label {quoted(wanted)} has other words around it"
        labels = self._labels(shape)
        is_label = label_text(given) in labels if labels else not is_free_text(given)
        return None if is_label else f"{quoted(given)} is not one of the labels"

    @cached_property
    def _expected_labels(self) -> set[str]:
        plain = (c.expected for c in self._job.cases if not is_structured(c.expected))
        return {label_text(label) for expected in plain for label in alternatives(expected)}

    def _twin(self, answer: Answer) -> str | None:
        """Find a case with the same input whose label differs where this answer was wrong."""
        wrong = {each.path for each in answer.match.fields if not each.right} or {()}
        own = dict(_labels_by_path(answer.case.expected, ()))
        for twin in self._by_input[_asked(answer.case)][:_TWINS_READ]:
            for path, labels in _labels_by_path(twin.expected, ()):
                if path in wrong and path in own and labels.isdisjoint(own[path]):
                    return f'the case "{twin.id}" has this input and {quoted(twin.expected)}'
        return None

    @cached_property
    def _by_input(self) -> defaultdict[bytes, list[Case]]:
        """One case for each label that an input has."""
        distinct = {
            (_asked(case), repr(case.expected)): case
            for case in reversed(self._job.cases)
            if case.expected is not None
        }
        cases = defaultdict(list)
        for (asked, _), case in distinct.items():
            cases[asked].append(case)
        return cases

    def _retrieval(self, answer: Answer, marks: Marks) -> str | None:
        case, context = answer.case, answer.context
        lacks_facts = not marks.faults.keys().isdisjoint(
            ("wrong_answer", "wrong_refusal", "missed_phrase")
        )
        if "no_context" in marks.faults and not case.relevant_chunks:
            return "nothing was retrieved"
        least = self._job.settings.min_grade
        wanted = [id for id, grade in case.relevant_chunks.items() if grade >= least]
        missing = [id for id in wanted if id not in (context or ())]
        lacks_text = lacks_facts and bool(answer.not_in_context)
        if "missed_chunk" in marks.faults or (missing and context is not None and lacks_text):
            if dropped := next((id for id in answer.retrieved or () if id in missing), None):
                rank = (answer.retrieved or ()).index(dropped) + 1
                return f"{dropped} was retrieved at rank {rank}, and dropped before the context"
            held = ", ".join((context or ())[:5]) or "nothing"
            return f"{', '.join(missing[:5])} never reached the context, which held {held}"
        if lacks_text and not wanted:
            return f"the context does not say {', '.join(map(quoted, answer.not_in_context or ()))}"
        return None

    def _all_agree(self, index: int) -> bool:
        matches = [answers[index].match for answers in self._by_target]
        if len(matches) < 2 or any(m.correct or m.fault or m.given is None for m in matches):
            return False
        given = {
            tuple((each.path, label_text(each.given)) for each in m.fields if not each.right)
            or label_text(m.given)
            for m in matches
        }
        return len(given) == 1


def _spoilt_label(answer: Answer) -> str | None:
    """The data are blamed only if that explains every wrong field."""
    wrong = [(each.expected, each.given) for each in answer.match.fields if not each.right]
    found = [damage(*pair) for pair in wrong or [(answer.case.expected, answer.match.given)]]
    return found[0] if all(found) else None


def _asked(case: Case) -> bytes:
    """The same words after another conversation, or over other chunks, are another input."""
    text = " ".join(case.input.casefold().split())
    asked = (text, case.request, case.chunks, case.fields.get("context"))
    return hashlib.sha256(orjson.dumps(asked, default=dict)).digest()


def _labels_by_path(expected: Any, path: Path) -> Iterator[tuple[Path, set[str]]]:
    if isinstance(expected, dict):
        for key, value in expected.items():
            yield from _labels_by_path(value, (*path, key))
    else:
        yield path, set(map(label_text, [expected] if path else alternatives(expected)))
