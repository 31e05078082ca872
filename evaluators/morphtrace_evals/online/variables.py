"""The one-variable check: which settings differ between two arms, read from their spans."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from morphtrace.schema import HASHED_VERSION_PREFIX
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.stats.sequential import EPSILON
from morphtrace_store.queries.experiments_records import StepValue

MAX_DISTANCE = 0.5

Step = tuple[str, str]  # a span's kind, and its prompt's name or its data source
Fields = dict[str, Counter[str]]  # users by value, for each field


def changed_variables(
    values: Sequence[StepValue], users: Mapping[str, int], settings: AbSettings
) -> dict[str, str] | None:
    """Return each field that differs and how, or None if an arm has no traced step.

    `users` holds control, then treatment.
    """
    control, treatment = (_steps(values, arm) for arm in users)
    if not control or not treatment:
        return None
    # Among the few users of a rare step, any field can differ by chance.
    enough = min(settings.min_users, min(users.values()) / 2)
    changed: dict[str, str] = {}
    for before, after in _matching_steps(control, treatment):
        if min(_reached(before), _reached(after)) < enough:
            continue
        for field in sorted(before.keys() & after.keys()):
            if not _hashed(field, before, after) and _differs(before[field], after[field]):
                changed.setdefault(field, _how(before[field], after[field]))

    before, after = (_rerankers(steps) for steps in (control, treatment))
    if bool(before) != bool(after) and _reached(before or after) >= enough:
        changed["reranker"] = _how(*(fields.get("reranker") for fields in (before, after)))
    return {field: how for field, how in changed.items() if field not in settings.ignore_fields}


def _steps(values: Sequence[StepValue], arm: str) -> dict[Step, Fields]:
    steps: dict[Step, Fields] = defaultdict(lambda: defaultdict(Counter))
    for each in values:
        if each.arm == arm:
            field = "reranker" if (each.kind, each.field) == ("rerank", "model") else each.field
            steps[each.kind, each.step_name][field][each.value] += each.users
    return dict(steps)


def _matching_steps(
    control: Mapping[Step, Fields], treatment: Mapping[Step, Fields]
) -> Iterator[tuple[Fields, Fields]]:
    for step in sorted(control.keys() & treatment.keys()):
        yield control[step], treatment[step]
    # If each arm has one step of a kind that the other lacks, it is the same step, renamed.
    for kind in sorted({kind for kind, _ in control}):
        dropped = [step for step in control if step[0] == kind and step not in treatment]
        added = [step for step in treatment if step[0] == kind and step not in control]
        if len(dropped) == len(added) == 1:
            yield _renamed(dropped[0], control), _renamed(added[0], treatment)


def _renamed(step: Step, steps: Mapping[Step, Fields]) -> Fields:
    """Another prompt is the same variable as another version of one prompt."""
    (kind, name), fields = step, steps[step]
    return (
        fields | {"prompt_version": Counter({name: _reached(fields)})} if kind == "llm" else fields
    )


def _rerankers(steps: Mapping[Step, Fields]) -> Fields:
    return next((fields for (kind, _), fields in steps.items() if kind == "rerank"), {})


def _reached(fields: Fields) -> int:
    return min(values.total() for values in fields.values())


def _hashed(field: str, before: Fields, after: Fields) -> bool:
    """A derived version changes with any text put into the system prompt, so it proves nothing."""
    return field == "prompt_version" and any(
        _commonest(fields[field]).startswith(HASHED_VERSION_PREFIX) for fields in (before, after)
    )


def _differs(before: Counter[str], after: Counter[str]) -> bool:
    before_total, after_total = before.total(), after.total()
    gaps = (abs(before[key] / before_total - after[key] / after_total) for key in before | after)
    return sum(gaps) / 2 > MAX_DISTANCE + EPSILON


def _commonest(values: Counter[str]) -> str:
    return max(sorted(values), key=values.__getitem__) or "unset"


def _how(before: Counter[str] | None, after: Counter[str] | None) -> str:
    return " → ".join(_commonest(values) if values else "none" for values in (before, after))
