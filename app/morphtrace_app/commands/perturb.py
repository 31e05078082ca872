"""`morphtrace perturb`"""

from pathlib import Path
from typing import Annotated

import typer

from morphtrace_app.options import JsonFlag
from morphtrace_app.run_options import Seed


def command(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="A case file.")],
    operator: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A built-in name or py:module:function. May be repeated."
        ),
    ] = None,
    variants: Annotated[
        int | None,
        typer.Option(min=1, max=100, metavar="M", help="Variants a case.  [default: 3]"),
    ] = None,
    protect: Annotated[
        list[str] | None, typer.Option(metavar="TERM", help="Never change it. May be repeated.")
    ] = None,
    seed: Seed = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the variants that the gate would send first. Calls no model."""
    from morphtrace.errors import MorphtraceError
    from morphtrace_evals.cases.reader import read_cases
    from morphtrace_evals.metamorphic import preview
    from morphtrace_evals.metamorphic.variants import PARAPHRASE, Dealer, VariantSettings
    from morphtrace_evals.reports import render
    from morphtrace_evals.runs.settings import RunSettings
    from morphtrace_evals.settings import load_settings

    if PARAPHRASE in (operator or ()):
        raise MorphtraceError("perturb calls no model, so it cannot paraphrase. Use the gate.")
    settings = load_settings(
        VariantSettings,
        "variants",
        count=variants,
        operators=operator or None,
        protect=protect or None,
    )
    dealer = Dealer(settings, load_settings(RunSettings, "run", seed=seed).seed)
    deals = [(case, dealer.deal(case, 0)) for case in read_cases(cases)]
    if as_json:
        render.print_json(preview.as_json(deals))
    else:
        typer.echo("\n".join(preview.lines(deals)))
    typer.echo("\n".join(preview.summary(deals, dealer)), err=True)
