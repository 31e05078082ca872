"""`--min` and `--max`."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Literal

from morphtrace.errors import MorphtraceError
from morphtrace_evals.offline.metrics import BUILT_IN, family, is_ratio, shown
from morphtrace_evals.offline.result import Threshold
from morphtrace_evals.offline.settings import EvalSettings

_AT_RANK = re.compile(r"(?:recall|ndcg)@([1-9][0-9]{0,8})(?:\.|\Z)")
_ROUNDING = 1e-9


def cut_offs(settings: EvalSettings) -> tuple[int, ...]:
    """A limit on `recall@20` asks for that rank too."""
    named = (_AT_RANK.match(metric) for _, metric, _ in _limits(settings))
    return tuple(sorted({*settings.k, *(int(found[1]) for found in named if found)}))


def check_limits(settings: EvalSettings, scorers: Collection[str]) -> None:
    known = [*(name for name in BUILT_IN if name not in ("recall", "ndcg")), *scorers]
    for bound, metric, limit in _limits(settings):
        if metric.partition(".")[0] not in known and not _AT_RANK.match(metric):
            known += ["recall@5", "ndcg@10"]
            close = get_close_matches(metric.lower(), known, n=1)
            remedy = f"Write {close[0]}" if close else f"Use one of: {', '.join(known)}"
            raise MorphtraceError(f'--{bound}: there is no metric "{metric}". {remedy}.')
        if limit < 0 or (is_ratio(metric) and limit > 1):
            remedy = "Give a fraction from 0 to 1" if is_ratio(metric) else "Give 0 or more"
            raise MorphtraceError(f"--{bound}: {metric} cannot be {limit:g}. {remedy}.")


def thresholds(settings: EvalSettings, metrics: Mapping[str, float | None]) -> Iterator[Threshold]:
    for bound, metric, limit in _limits(settings):
        value, met = metrics.get(metric), None
        if value is not None:
            met = (value - limit if bound == "min" else limit - value) >= -_ROUNDING
        yield Threshold(metric, bound, limit, value, met)


def explain(threshold: Threshold, measured: Collection[str]) -> str:
    metric = threshold.metric
    if threshold.value is None:
        kin = ", ".join(
            name for name in measured if family(name) == family(metric) and name != metric
        )
        return f"{metric} has a limit, and was not measured." + (f" There is {kin}." if kin else "")
    value, limit = shown(metric, threshold.value), shown(metric, threshold.limit)
    if value == limit:
        value, limit = f"{threshold.value:.6g}", f"{threshold.limit:.6g}"
    side = "under the minimum" if threshold.bound == "min" else "over the maximum"
    return f"{metric} is {value}, {side} of {limit}."


def _limits(settings: EvalSettings) -> Iterator[tuple[Literal["min", "max"], str, float]]:
    yield from (("min", metric, limit) for metric, limit in settings.min.items())
    yield from (("max", metric, limit) for metric, limit in settings.max.items())
