"""What the candidate is compared with: a target, a saved run or a number."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morphtrace.errors import InputError, MorphtraceError
from morphtrace_evals.comparators import Comparator
from morphtrace_evals.metamorphic.answers import Answers, is_correct
from morphtrace_evals.metamorphic.plan import Repeat
from morphtrace_evals.metamorphic.result import GateResult
from morphtrace_evals.runs.saved import parse_reply, read_run
from morphtrace_evals.stats.gate_checks import parse_rate
from morphtrace_evals.stats.gate_scores import NET_RANGE, Score
from morphtrace_evals.targets.model import Target
from morphtrace_evals.targets.resolve import resolve_target

BaselineSpec = str | float | Path | GateResult | Callable[[str], Any] | Target

_RUN_ID = re.compile(r"[0-9a-f]{32}")
_GUARDS = {
    "errors": "too many of its calls failed",
    "coverage": "too few of its cases could be judged",
    "collapse": "it gave one answer to nearly every case",
}


@dataclass(frozen=True, slots=True)
class SavedBaseline:
    name: str
    result: GateResult
    repeats: Mapping[str, Sequence[Any]]  # what `saved_form` gave, by `Repeat.key`

    async def answers(self, repeat: Repeat, comparator: Comparator) -> Answers | None:
        saved = self.repeats.get(repeat.key())
        if saved is None:
            return None
        output, tool_calls, error, raw, noise, net, flips = saved
        first = parse_reply({"output": output, "tool_calls": tool_calls, "error": error})
        # Judged afresh, since the case's label may have been corrected since.
        correct = await is_correct(first, repeat.case, comparator)
        return Answers(first, Score(raw, noise, net, correct), flips)


Baseline = Target | SavedBaseline | float | None


def saved_form(answers: Answers) -> tuple[Any, ...]:
    """A bare row, since a long run holds one for each repeat."""
    first, score = answers.first, answers.score
    reply = (first.output, first.tool_calls, first.error)
    return (*reply, score.raw, score.noise, score.net, answers.flips)


def resolve_baseline(spec: BaselineSpec | None, candidate: Target) -> Baseline:
    if spec is None:
        return None
    if isinstance(spec, GateResult):
        return _saved(spec.run_id)
    if isinstance(spec, Path):
        return _saved(spec)
    if isinstance(spec, int | float):
        return _net_avs(spec, spec)
    if isinstance(spec, str):
        try:
            number = parse_rate(spec)
        except ValueError:
            if spec.lower().endswith(".json") or _RUN_ID.fullmatch(spec):
                return _saved(spec)
        else:
            return _net_avs(number, spec)
    return resolve_target(spec, beside=candidate)


def _net_avs(number: float, given: object) -> float:
    if not NET_RANGE[0] <= number <= NET_RANGE[1]:
        raise MorphtraceError(
            f"--baseline: {given} is not a net AVS. Give a fraction such as 0.035, "
            "a target or a saved run."
        )
    return float(number)


def _saved(place: str | Path) -> SavedBaseline:
    run = read_run(place)
    if run.kind != "gate":
        cause = f"this is a run of {run.kind}"
        raise InputError(run.path, None, cause=cause, remedy="Save one with `gate --full -o`")
    try:
        result, repeats = GateResult.from_dict(run.result), dict(run.details["repeats"])
    except (KeyError, TypeError, ValueError):
        cause = "this run has no whole result"
        raise InputError(run.path, None, cause=cause, remedy="Save it again") from None
    if result.cause in _GUARDS:
        cause = f"this run cannot be a baseline: {_GUARDS[result.cause]}"
        raise InputError(run.path, None, cause=cause, remedy="Save a sound run with --full")
    return SavedBaseline(f"{result.candidate.name} (saved)", result, repeats)
