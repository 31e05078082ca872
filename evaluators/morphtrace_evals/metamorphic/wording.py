"""The gate's findings as sentences."""

from collections.abc import Iterator
from typing import get_args

from morphtrace_evals.metamorphic.result import GateResult, GroupResult
from morphtrace_evals.reports.figures import percent, points
from morphtrace_evals.stats.betting import exceeds
from morphtrace_evals.stats.gate_checks import CheckName, CheckResult, Status

CHECK_TITLES: dict[CheckName, str] = {
    "net_avs": "net AVS",
    "delta_avs": "the rise in net AVS",
    "noise": "the noise floor",
    "accuracy_drop": "the drop in clean accuracy",
}
_LANGUAGES = {"en": "English (en)", "zh": "Chinese (zh)", "other": "other languages"}
_FEW_CASES = 50


def headline(result: GateResult) -> str:
    if result.verdict != "inconclusive":
        return result.verdict.upper()
    details = {"likely_over": "likely over the limit", "not_proven": "not proven"}
    return f"INCONCLUSIVE ({details.get(result.cause, 'could not judge')})"


def group_title(field: str, value: str) -> str:
    return _LANGUAGES[value] if field == "language" and value in _LANGUAGES else f"{field}={value}"


def figure(check: CheckResult, value: float | None) -> str:
    """A rate in percent, a difference of rates in points."""
    return points(value) if check.name in ("delta_avs", "accuracy_drop") else percent(value)


def span(check: CheckResult) -> str:
    return f"{figure(check, check.low).removesuffix(' pts')} to {figure(check, check.high)}"


def looks_over(check: CheckResult) -> bool:
    return check.status in ("over", "likely_over")


def worst_check(group: GroupResult) -> CheckResult:
    order = (*get_args(Status), None)
    return min(group.checks, key=lambda check: order.index(check.status))


def describe(check: CheckResult) -> str:
    """A sentence without its capital, so that it can follow a group's name."""
    lead = f"{CHECK_TITLES[check.name]} is {figure(check, check.mean)} ({span(check)})"
    if check.limit is None:
        return f"{lead}; it has no limit."
    limit = f"the limit of {figure(check, check.limit)}"
    if looks_over(check):
        return f"{lead}, {'likely ' * (check.status == 'likely_over')}over {limit}."
    if check.status == "within":
        return f"{lead}, within {limit}."
    if exceeds(check.mean, check.limit):
        margin = figure(check, check.margin)
        return f"{lead}: over {limit}, but not over the {margin} that chance alone could give."
    too_few = "1 case does" if check.cases == 1 else f"{check.cases:,} cases do"
    return f"{lead}: not over {limit}, but {too_few} not prove it."


def capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def reasons_from_checks(result: GateResult) -> Iterator[str]:
    """Why a run ended as it did, where no guard fired."""
    deciding = [check for check in result.checks if check.status == result.cause]
    if result.cause == "within":
        deciding = [c for c in deciding if c.name in ("net_avs", "delta_avs")] or deciding
    yield from (capitalised(describe(check)) for check in deciding)
    # Where the total is over and so is every group, naming one of them would mislead.
    uneven = {group.field for group in result.groups if not looks_over(worst_check(group))}
    for group in result.groups:
        if group.blocked and (not deciding or group.field in uneven):
            yield _in_group(group)
    if result.cause == "not_proven" and not deciding:
        yield "The run ended before enough cases of each check and group had been seen."
    if result.cause == "not_proven" and result.exit_code:
        yield "The gate is strict, so what is not proven fails the build."


def cautions(result: GateResult) -> Iterator[str]:
    """What a reader of the figures should know."""
    net, delta = result.check("net_avs"), result.check("delta_avs")
    if net is None:
        return
    if result.suite_cases - result.skipped_cases < _FEW_CASES:
        yield f"With under {_FEW_CASES} cases, a few of them can swing the result either way."
    if net.limit is None and (delta is None or delta.limit is None):
        yield "AVS was not checked: max_avs is off, and no rise over a baseline is limited."
    baseline = result.baseline
    if baseline and baseline.net_avs is not None:
        if net.limit is not None and exceeds(baseline.net_avs, net.limit):
            too = " too" if exceeds(net.mean, net.limit) else ""
            yield f"The baseline is over the limit{too}, at {percent(baseline.net_avs)} net AVS."
        if baseline.avs is None:
            yield "The baseline is a number taken as exact: its own uncertainty is ignored."
    if result.unpaired_cases:
        yield (
            f"{result.unpaired_cases:,} of {result.cases:,} cases are not in the saved baseline "
            "and were not compared with it."
        )
    if result.candidate.clean_accuracy == 0:
        yield "No clean answer matches its label. Check that both use the same names."
    if result.exit_code == 0:
        yield from (_in_group(group) for group in result.groups if looks_over(worst_check(group)))


def flips(result: GateResult, confirmed: int) -> str:
    cleared = result.flipped_cases - confirmed - result.untried_cases
    parts = [f"{result.flipped_cases:,} flipped", f"{confirmed:,} confirmed by a repeat"]
    if cleared > 0:
        parts.append(f"{cleared:,} not reproduced")
    if result.untried_cases:
        why = "for lack of calls (see --shrink-calls) or because the calls failed"
        parts.append(f"{result.untried_cases:,} unconfirmed {why}")
    return ", ".join(parts)


def _in_group(group: GroupResult) -> str:
    place = group_title(group.field, group.value)
    return f"In {place} alone ({group.cases:,} cases), {describe(worst_check(group))}"
