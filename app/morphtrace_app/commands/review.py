from pathlib import Path
from typing import Annotated, Any

import typer

from morphtrace_app.options import (
    Endpoint,
    JsonFlag,
    Outputs,
    Selection,
    StoreUrl,
    option,
    store_settings,
    switch,
    takes_selection,
)
from morphtrace_app.run_options import TARGET_HELP, Seed

command = typer.Typer(
    help="Rate answers on a rubric, by people or by a model judge.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Size = Annotated[
    int, typer.Option("--sample", min=1, metavar="N", help="How many answers, picked by seed.")
]


@command.command()
@takes_selection
def sheet(
    selection: Selection,
    output: Annotated[Path, option("FILE", "The sheet: .xlsx, .csv or .tsv.", "-o", "--output")],
    sample: Size = 50,
    seed: Seed = None,
) -> None:
    """Write answers into a sheet for people to rate. It shows no model, version or arm."""
    from morphtrace_app import reviewing

    reviewing.make_sheet(selection, output, sample, seed)


@command.command("import")
def import_sheets(
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="Filled-in sheets.")],
    reviewer: Annotated[str | None, option("NAME", "For rows that name no reviewer.")] = None,
    dry_run: Annotated[bool, switch("--dry-run", "Check the sheets, and store nothing.")] = False,
    endpoint: Endpoint = None,
    store: StoreUrl = None,
    as_json: JsonFlag = False,
) -> None:
    """Store the ratings of filled-in sheets. A reviewer's new rating replaces their last."""
    from morphtrace_app import reviewing

    settings = None if dry_run else store_settings(endpoint, store)
    reviewing.import_sheets(sheets, reviewer, settings, as_json=as_json)


@command.command()
@takes_selection
def judge(
    selection: Selection,
    judge: Annotated[str, option("TARGET", TARGET_HELP)],
    sample: Size = 50,
    seed: Seed = None,
    concurrency: Annotated[int | None, option("N", "Calls at once.  [default: 8]")] = None,
    max_calls: Annotated[int | None, option("N", "The most calls to pay for.")] = None,
    dry_run: Annotated[bool | None, switch("--dry-run", "Show the cost, and make no call.")] = None,
    as_json: JsonFlag = False,
    outputs: Outputs = None,
) -> None:
    """Have a model fill in the rubric, first for the answers that people have rated."""
    from morphtrace_app import reviewing
    from morphtrace_evals.reports.delivery import Delivery
    from morphtrace_evals.runs.settings import RunSettings
    from morphtrace_evals.settings import load_settings

    flags: dict[str, Any] = {"concurrency": concurrency, "max_calls": max_calls, "dry_run": dry_run}
    settings = load_settings(RunSettings, "run", seed=seed, **flags)
    reviewing.run_judge(selection, judge, sample, settings, Delivery(outputs or (), as_json))


@command.command()
@takes_selection
def report(selection: Selection, as_json: JsonFlag = False, outputs: Outputs = None) -> None:
    """Show the mean ratings, and how far people agree with each other and with each judge."""
    from morphtrace_app import reviewing
    from morphtrace_evals.reports.delivery import Delivery

    reviewing.show_reviews(selection, Delivery(outputs or (), as_json))
