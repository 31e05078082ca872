"""The steps of `morphtrace review`."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import orjson

from morphtrace.errors import InputError, UnavailableError
from morphtrace_app.options import Selection, configured_redactor, open_configured
from morphtrace_evals.offline.review.answers import sample
from morphtrace_evals.offline.review.judging import judge_all, judge_call
from morphtrace_evals.offline.review.report import review_report
from morphtrace_evals.offline.review.rubric import Review, review_span
from morphtrace_evals.offline.review.sheet import read_sheet, write_sheet
from morphtrace_evals.offline.review.summary import summarise_reviews
from morphtrace_evals.reports.delivery import Delivery
from morphtrace_evals.reports.figures import counted
from morphtrace_evals.reports.render import print_json
from morphtrace_evals.runs.estimate import estimate
from morphtrace_evals.runs.loop import run_to_end
from morphtrace_evals.runs.saved import read_run
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.settings import load_settings
from morphtrace_evals.tables import check_writable
from morphtrace_evals.targets.resolve import resolve_target
from morphtrace_store.protocol import Store
from morphtrace_store.queries.reviews import Reviews
from morphtrace_store.records import Filters
from morphtrace_store.settings import StoreSettings

_IDS_A_QUERY = 1000


def make_sheet(selection: Selection, path: Path, size: int, seed: int | None) -> None:
    check_writable(path)
    if path.exists():
        remedy = "Choose another name, or delete it"
        raise InputError(path, None, cause="it exists, and may hold ratings", remedy=remedy)
    filters = _with_run(selection.filters)
    with selection.open() as store:
        seed = load_settings(RunSettings, "run", seed=seed).seed
        picked = sample(store, filters, size, seed)
    write_sheet(path, picked)
    print(f"{counted(len(picked), 'answer')} to rate. Then: morphtrace review import {path}")


def import_sheets(
    paths: Sequence[Path], reviewer: str | None, settings: StoreSettings | None, *, as_json: bool
) -> None:
    """Store all the sheets' reviews or none; without `settings`, only read them."""
    sheets = {path: read_sheet(path, reviewer) for path in paths}
    reviews = [review for sheet in sheets.values() for review in sheet.reviews.values()]
    if settings:
        with open_configured(settings) as store:
            known = _stored(store, [review.trace_id for review in reviews])
            for path, sheet in sheets.items():
                for line, review in sheet.reviews.items():
                    if review.trace_id not in known:
                        cause = f"the store has no trace {review.trace_id}"
                        remedy = "Import into the store that the sheet came from, or drop the row"
                        raise InputError(path, line, cause=cause, remedy=remedy)
            _write(store, reviews)
    unrated = sum(sheet.unrated for sheet in sheets.values())
    if as_json:
        print_json(orjson.dumps({"reviews": reviews, "unrated": unrated}))
    else:
        done = "stored" if settings else "read"
        print(f"{len(reviews):,} reviews {done}; {unrated:,} rows are not rated.")


def run_judge(
    selection: Selection, spec: str, size: int, settings: RunSettings, delivery: Delivery
) -> None:
    judge = resolve_target(spec)
    filters = _with_run(selection.filters)
    with selection.open() as store:
        earlier = store.ask(Reviews(replace(filters, limit=None)))
        by_people = {record.trace_id for record in earlier if not record.review.get("by_model")}
        picked = sample(store, filters, size, settings.seed, by_people)
    if settings.dry_run:
        planned = estimate((judge, judge_call(each)) for each in picked)
        print(orjson.dumps(asdict(planned)).decode() if delivery.as_json else planned.summary())
        return
    judged = run_to_end(judge_all(picked, judge, settings))
    if judged.reviews:
        with selection.open() as store:
            _write(store, judged.reviews)
        show_reviews(selection, delivery)
    if unrated := len(picked) - len(judged.reviews):
        causes = Counter(judged.errors.values()).most_common(1)
        cause = judged.stopped or causes[0][0]
        raise UnavailableError(f"{unrated:,} of {len(picked):,} answers got no rating: {cause}")


def show_reviews(selection: Selection, delivery: Delivery) -> None:
    filters = _with_run(selection.filters)
    with selection.open() as store:
        summary = summarise_reviews(store.ask(Reviews(filters)))
    if not summary.groups:
        print("No reviews match. Those of an eval run need its --run-id.", file=sys.stderr)
    delivery.send(review_report(summary), orjson.dumps(summary, option=orjson.OPT_INDENT_2))


def _with_run(filters: Filters) -> Filters:
    """A run of this folder may be named by its file, or by the start of its id."""
    if filters.run_id is None or re.fullmatch("[0-9a-f]{32}", filters.run_id):
        return filters
    return replace(filters, run_id=read_run(filters.run_id).id)


def _stored(store: Store, trace_ids: Sequence[str]) -> set[str]:
    return {
        request.trace_id
        for start in range(0, len(trace_ids), _IDS_A_QUERY)
        for request in store.requests(
            Filters(trace_ids=(*trace_ids[start : start + _IDS_A_QUERY],))
        )
    }


def _write(store: Store, reviews: Sequence[Review]) -> None:
    redactor = configured_redactor()
    store.write([review_span(review, redactor) for review in reviews])
