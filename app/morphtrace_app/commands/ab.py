"""`morphtrace ab`"""

from enum import Enum
from typing import Annotated

import typer

from morphtrace_app.options import JsonFlag, Outputs, Selection, check_text, takes_selection
from morphtrace_app.report_options import Notify, Pushgateway

_EXIT_CODES = {"roll_back": 1, "invalid": 3, None: 3}


class Unit(str, Enum):
    user = "user"
    conversation = "conversation"
    request = "request"


@takes_selection(without=("experiment", "arm"))
def command(
    selection: Selection,
    experiment: Annotated[
        str | None, typer.Argument(help="An `assign` name or a flag key. Leave out to list them.")
    ] = None,
    control: Annotated[
        str | None, typer.Option(metavar="ARM", help="The arm that the others are held to.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Split by prompt_version, model, or an attribute such as metadata.variant.",
        ),
    ] = None,
    unit: Annotated[Unit | None, typer.Option(help="What was randomised. [default: user]")] = None,
    cycle_days: Annotated[
        float | None, typer.Option(help="Days before any verdict but harm. [default: 7]")
    ] = None,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit with 1 on roll back, and 3 if invalid.")
    ] = False,
    charts: Annotated[
        bool, typer.Option("--charts", help="Add the charts' data to the JSON.")
    ] = False,
    notify: Notify = None,
    pushgateway: Pushgateway = None,
    outputs: Outputs = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare the arms of an experiment: ship, keep running, no difference, roll back or invalid.

    The intervals stay valid however often you look.
    """
    import orjson

    from morphtrace_evals.online.analysis import analyse
    from morphtrace_evals.online.report import ab_report, experiments_report
    from morphtrace_evals.online.settings import AbSettings
    from morphtrace_evals.reports.delivery import Delivery
    from morphtrace_evals.settings import load_settings
    from morphtrace_store.queries.experiments import Experiments

    check_text(experiment, control, by)
    delivery = Delivery(outputs or (), as_json, notify or (), pushgateway)
    settings = load_settings(AbSettings, "ab", cycle_days=cycle_days)
    if not experiment and not by:
        with selection.open() as store:
            experiments = store.ask(Experiments(selection.filters))
        delivery.send(experiments_report(experiments), orjson.dumps(experiments))
        return

    with selection.open() as store:
        result = analyse(
            store,
            experiment or None,
            settings,
            filters=selection.filters,
            by=by or None,
            control=control,
            unit=unit.value if unit else None,
            charts=charts or any(path.suffix.lower() == ".html" for path in outputs or ()),
        )
    delivery.send(ab_report(result), orjson.dumps(result), grouping={"experiment": result.name})
    if exit_code:
        raise typer.Exit(_EXIT_CODES.get(result.decision, 0))
