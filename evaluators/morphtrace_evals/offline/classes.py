"""Find the fields that hold classes, and score them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.comparators.wording import is_free_text
from morphtrace_evals.offline.answers import Answer
from morphtrace_evals.offline.job import Job
from morphtrace_evals.offline.matching import CLASS_FIELDS, is_structured
from morphtrace_evals.offline.shapes import Shape, label_text
from morphtrace_evals.outputs import parse_number
from morphtrace_evals.stats.classes import Classification, classification

PLAIN = "label"
_FIELDS_KEPT = 8
_FEW_CLASSES = 10
_LONGEST_LABEL = 60

# What was expected, what was given, and whether that is right; None if nothing could be read.
Trial = tuple[Any, Any, bool | None]


def classify(job: Job, answers: Sequence[Answer], shape: Shape | None) -> dict[str, Classification]:
    """The first is the one that `macro_f1` is of."""
    plain: list[Trial] = []
    by_field: defaultdict[tuple[str, ...], list[Trial]] = defaultdict(list)
    for answer in answers:
        match, expected = answer.match, answer.case.expected
        is_read = match.given is not None
        for each in match.fields:
            by_field[each.path].append((each.expected, each.given, each.right if is_read else None))
        if match.correct is not None and expected != [] and not is_structured(expected):
            if isinstance(expected, list):
                given = label_text(match.given)
                expected = next((x for x in expected if label_text(x) == given), expected[0])
            plain.append((expected, match.given, match.correct if is_read else None))
    chosen = job.settings.class_field
    fields = {
        ".".join(path): trials
        for path, trials in by_field.items()
        if (
            ".".join(path) == chosen
            or (shape and shape.labels(path))
            or _holds_classes(path, trials)
        )
        and not any(isinstance(expected, list | dict) for expected, *_ in trials)
    }
    texts = [name for name, trials in fields.items() if isinstance(trials[0][0], str)]
    order = [name for name in (chosen, *CLASS_FIELDS, *texts, *fields) if name in fields]
    found = {name: _scored(fields[name]) for name in [*dict.fromkeys(order)][:_FIELDS_KEPT] if name}
    if plain and job.comparator == "label":
        return {PLAIN: _scored(plain)} | {k: v for k, v in found.items() if k != PLAIN}
    return found


def _holds_classes(path: tuple[str, ...], trials: Sequence[Trial]) -> bool:
    """Names, amounts and order numbers are no classes: hardly two cases share one."""
    values = [expected for expected, *_ in trials if expected is not None]
    if path[-1] in CLASS_FIELDS or (values and all(isinstance(x, bool) for x in values)):
        return True
    distinct = set(map(as_text, values))
    if any(parse_number(text) or is_free_text(text) for text in distinct):
        return False
    shared = 2 * len(distinct) <= len(values) or len(distinct) < min(len(values), _FEW_CLASSES)
    return bool(values) and shared


def _scored(trials: Sequence[Trial]) -> Classification:
    spellings: dict[str, str] = {}

    def spelled(value: Any) -> str:
        text = as_text(value)
        return spellings.setdefault(label_text(text), text)

    expected = [spelled(wanted) for wanted, *_ in trials]
    known = set(expected)
    pairs: list[tuple[str, str | None]] = []
    for wanted, (_, given, right) in zip(expected, trials, strict=True):
        label = wanted if right else None if right is None else spelled(given)
        if label and label not in known:
            label = label[:_LONGEST_LABEL]
        # A field that is missing is no class, unless some case expects that.
        is_missing = not right and (label == wanted or (given is None and label not in known))
        pairs.append((wanted, None if is_missing else label))
    return classification(pairs)
