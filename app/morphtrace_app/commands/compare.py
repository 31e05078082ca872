from typing import Annotated

import typer

from morphtrace_app.options import JsonFlag, Outputs, store_settings, switch
from morphtrace_app.report_options import LinkTo, Notify

_RUN = "A saved run: its file, or its id as `morphtrace runs` lists it."


def command(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help=_RUN)],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="Another of the same kind.")],
    fail_if_worse: Annotated[
        bool, switch("--fail-if-worse", "Exit with 1 if AFTER is significantly worse.")
    ] = False,
    as_json: JsonFlag = False,
    outputs: Outputs = None,
    notify: Notify = None,
    link_to: LinkTo = None,
) -> None:
    """Compare two eval runs or two gate runs, case by case."""
    from pathlib import Path

    from morphtrace_evals.offline.comparison_report import comparison_report
    from morphtrace_evals.offline.saved import compare_runs
    from morphtrace_evals.reports.delivery import Delivery
    from morphtrace_evals.reports.render import check_files
    from morphtrace_store.announcement import server_url

    for name in (before, after):
        check_files(Path(name), outputs or (), None)
    delivery = Delivery(
        outputs or (),
        as_json,
        notify or (),
        server=link_to or server_url(store_settings(None, None)),
    )
    comparison = compare_runs(before, after)
    delivery.send(comparison_report(comparison), comparison.to_json())
    raise typer.Exit(int(fail_if_worse and comparison.verdict == "worse"))
