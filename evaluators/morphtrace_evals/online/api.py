"""`compare_arms`: the Python form of `morphtrace ab`."""

from dataclasses import replace
from datetime import datetime
from typing import Any, get_args

from morphtrace.errors import MorphtraceError
from morphtrace_evals.online.analysis import analyse
from morphtrace_evals.online.result import AbResult
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.settings import load_settings
from morphtrace_store.connect import open_store
from morphtrace_store.ingest import RedactionSettings
from morphtrace_store.queries.experiments_records import Unit
from morphtrace_store.records import Filters
from morphtrace_store.settings import StoreSettings
from morphtrace_store.times import parse_time


def compare_arms(
    experiment: str | None = None,
    *,
    control: str | None = None,
    by: str | None = None,
    unit: Unit | None = None,
    since: datetime | str | None = None,
    until: datetime | str | None = None,
    filters: Filters | None = None,
    charts: bool = False,
    endpoint: str | None = None,
    **settings: Any,
) -> AbResult:
    """Compare the arms of an experiment, or with `by`, each value of a field or an attribute.

    A time may be text, such as "7d". Other keywords are `[ab]` settings, such as `cycle_days`.
    """
    if not experiment and not by:
        raise MorphtraceError("Name an experiment, or a field to split the requests `by`.")
    if unit is not None and unit not in get_args(Unit):
        raise MorphtraceError(f"unit={unit!r}: use one of {', '.join(get_args(Unit))}.")
    since, until = (parse_time(each) if isinstance(each, str) else each for each in (since, until))
    filters = filters or Filters()
    filters = replace(filters, since=since or filters.since, until=until or filters.until)
    chosen = load_settings(AbSettings, "ab", **settings)
    redactor = load_settings(RedactionSettings, "redaction").redactor()
    with open_store(load_settings(StoreSettings, "store", endpoint=endpoint), redactor) as store:
        return analyse(
            store,
            experiment,
            chosen,
            filters=filters,
            by=by,
            control=control,
            unit=unit,
            charts=charts,
        )
