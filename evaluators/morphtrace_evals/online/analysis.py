"""One experiment, from the store to a result."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from typing import get_args

from morphtrace.errors import MorphtraceError
from morphtrace_evals.online import notices
from morphtrace_evals.online.decision import URGENCY, Circumstances, decide
from morphtrace_evals.online.differences import Design, Sample, arm_figures, differences
from morphtrace_evals.online.reading import TICK, Reader, any_crossed, look_periods
from morphtrace_evals.online.result import AbResult, Comparison, Decision, Look, Validity
from morphtrace_evals.online.settings import AbSettings, ExperimentPlan
from morphtrace_evals.online.traffic import traffic_needed
from morphtrace_evals.online.validity import check_validity, current_shares, normalise
from morphtrace_evals.online.variables import changed_variables
from morphtrace_store.protocol import Store
from morphtrace_store.queries.experiments import Experiments, ExperimentSetup
from morphtrace_store.queries.experiments_records import (
    ArmField,
    ArmSums,
    Period,
    Population,
    Setup,
    StepValue,
    Unit,
)
from morphtrace_store.queries.experiments_sums import FirstArms, SumsByArm
from morphtrace_store.records import Filters

MAX_ARMS = 50
CONTROL_NAMES = ("control", "baseline", "default", "off", "false")
NO_VERDICT = "no verdict: a view filtered by anything but time is not the randomised population"
BY_HINT = "If the spans already name the arm, say where, as in --by metadata.variant"
ONE_ARM = "insufficient data: only one arm has been seen"


def analyse(
    store: Store,
    experiment: str | None,
    settings: AbSettings,
    *,
    filters: Filters | None = None,
    by: str | None = None,
    control: str | None = None,
    unit: Unit | None = None,
    charts: bool = False,
) -> AbResult:
    """Compare every arm with control. `charts` adds the looks and the latency distribution."""
    plan = settings.experiments.get(experiment or by or "", ExperimentPlan())
    if experiment and by:  # the plan's arms are the flag's, which are not the ones compared
        plan = ExperimentPlan(unit=plan.unit)
    filters, window, judged = _split(filters or Filters(), by)
    population = Population(experiment, by, unit or plan.unit, filters)

    decided = Period()
    setup, periods, rows = _read(store, population, decided, window)
    shares, shares_changed = ({}, None) if by else current_shares(setup.shares)
    if plan.shares:
        shares = normalise(plan.shares)
    if shares_changed:
        decided = Period(since=shares_changed + TICK)
        setup, periods, rows = _read(store, population, decided, window)

    whole = [row for row in rows if row.period == 0]
    if not whole:
        raise _nothing_found(store, population)
    shown = [row for row in rows if row.period == len(periods) - 1]
    arms = _arms(rows, shares, control or plan.control, oldest_first=by in get_args(ArmField))
    # An arm that was retired when the shares changed is shown, but has no part in the decision.
    live = [arm for arm in arms[1:] if arm in shares or any(row.arm == arm for row in whole)]
    design = Design.of(whole, max(1, len(live)), settings)
    reader = Reader(store, population, arms, design)
    samples = reader.samples(periods, rows)
    first_arms = store.ask(FirstArms(population, decided)) if any_crossed(whole) else {}
    validity = check_validity(whole, first_arms, shares)
    comparisons = [
        _compare((arms[0], arm), samples, design, validity, setup.steps, judged=judged)
        for arm in live
    ]
    decision, reasons = _overall(comparisons, validity) if judged else (None, [NO_VERDICT])
    result = AbResult(
        experiment=experiment,
        by=by,
        observational=by is not None and not shares,
        unit=population.unit,
        control=arms[0],
        alpha=settings.alpha,
        decision=decision,
        reasons=reasons,
        warnings=[],
        first=min(row.first for row in whole),
        last=max(row.last for row in whole),
        window=window,
        arms={arm: arm_figures(_best_row(shown, arm), design) for arm in arms},
        comparisons=comparisons,
        validity=validity,
    )
    result = replace(result, warnings=list(notices.warnings(result, shares_changed)))
    return _with_charts(result, reader, decided) if charts else result


def _read(
    store: Store, population: Population, decided: Period, window: Period
) -> tuple[Setup, tuple[Period, ...], list[ArmSums]]:
    """Return the set-up of the decided period, and the sums for it and for the window."""
    periods = (decided,) if window == decided else (decided, window)
    since = decided.since or population.filters.since
    later = replace(population, filters=replace(population.filters, since=since))
    with ThreadPoolExecutor(1) as pool:  # each query keeps to one core
        setup = pool.submit(store.ask, ExperimentSetup(later))
        rows = store.ask(SumsByArm(population, periods))
    return setup.result(), periods, rows


def _split(filters: Filters, by: str | None) -> tuple[Filters, Period, bool]:
    """Return the population's filters, the window shown, and whether a verdict is possible."""
    if by:
        # No flag marks who takes part, so the time and the service say it.
        return (
            filters,
            Period(),
            replace(filters, since=None, until=None, service=None) == Filters(),
        )
    timeless = replace(filters, since=None, until=None)
    if timeless != Filters():
        return filters, Period(), False
    return timeless, Period(filters.since, filters.until), True


def _nothing_found(store: Store, population: Population) -> MorphtraceError:
    known = [each.name for each in store.ask(Experiments(Filters(limit=20)))]
    if population.experiment is None:
        return MorphtraceError(
            f"No matching request has a value for {population.by!r}. Widen the filters, or give "
            "--by prompt_version, model, or an attribute that `traces TRACE_ID --json` shows."
        )
    if population.experiment in known:
        return MorphtraceError(
            f"No request of {population.experiment!r} matches. Widen the filters."
        )
    remedy = f"Call `morphtrace.assign` in a request. {BY_HINT}"
    if known:
        remedy = f"The latest are: {', '.join(map(repr, known))}"
    return MorphtraceError(f"The store has no experiment {population.experiment!r}. {remedy}.")


def _arms(
    rows: Sequence[ArmSums], shares: Mapping[str, float], control: str | None, *, oldest_first: bool
) -> list[str]:
    """Return the arms, control first."""
    seen = sorted(rows, key=lambda row: row.first if oldest_first else row.arm)
    arms = list(dict.fromkeys([*shares, *(row.arm for row in seen)]))
    if len(arms) > MAX_ARMS:
        raise MorphtraceError(
            f"There are {len(arms):,} arms, and at most {MAX_ARMS} can be compared. Check what "
            "names the arm, or with --by narrow the time window."
        )
    if control is None:
        control = next((arm for arm in arms if arm.lower() in CONTROL_NAMES), arms[0])
    if control not in arms:
        raise MorphtraceError(
            f"There is no arm {control!r} to be the control. Use one of: "
            f"{', '.join(map(repr, arms))}."
        )
    return [control, *(arm for arm in arms if arm != control)]


def _best_row(rows: Sequence[ArmSums], arm: str) -> ArmSums | None:
    """An arm with no user of its own still shows figures, from the requests that were left out."""
    return max((row for row in rows if row.arm == arm), key=lambda row: row.counted, default=None)


def _compare(
    pair: tuple[str, str],
    samples: Sequence[Mapping[str, Sample]],
    design: Design,
    validity: Validity,
    steps: Sequence[StepValue],
    *,
    judged: bool,
) -> Comparison:
    control, arm = pair
    found = [differences(period[control], period[arm], design) for period in samples]
    sums = {name: samples[0][name].sums for name in pair}
    users = {name: each.users if each else 0 for name, each in sums.items()}
    changed = changed_variables(steps, users, design.settings)
    decided_on = found[0] if len(found) > 1 else None
    comparison = Comparison(arm, control, None, None, [], changed, found[-1], decided_on, None)
    if not judged:
        return comparison

    lasted = min(each.last - each.first if each else timedelta() for each in sums.values())
    facts = Circumstances(validity.faults, users, lasted / timedelta(days=1), changed or {})
    verdict = decide(found[0], facts, design.settings)
    needed = None
    if verdict.decision == "keep_running":
        needed = traffic_needed(samples[0][control], samples[0][arm], design, facts, validity)
    return replace(
        comparison,
        decision=verdict.decision,
        rule=verdict.rule,
        reasons=verdict.reasons,
        needed=needed,
    )


def _overall(comparisons: Sequence[Comparison], validity: Validity) -> tuple[Decision, list[str]]:
    if validity.faults:
        return "invalid", validity.faults
    if not comparisons:
        return "keep_running", [ONE_ARM]
    decision = next(d for d in URGENCY if any(each.decision == d for each in comparisons))
    if len(comparisons) == 1:
        return decision, comparisons[0].reasons
    ranked = [each for urgent in URGENCY for each in comparisons if each.decision == urgent]
    return decision, [f"{each.arm}: {reason}" for each in ranked for reason in each.reasons]


def _with_charts(result: AbResult, reader: Reader, decided: Period) -> AbResult:
    periods = look_periods(decided, result.first, result.last)
    rows = reader.store.ask(SumsByArm(reader.population, tuple(periods)))
    looks = [
        Look(
            (period.until or result.last) - TICK,
            {
                each.arm: differences(samples[each.control], samples[each.arm], reader.design)
                for each in result.comparisons
            },
        )
        for period, samples in zip(periods, reader.samples(periods, rows), strict=True)
    ]
    distribution = reader.latency_distribution(result.window)
    return replace(result, looks=looks, latency_distribution=distribution)
