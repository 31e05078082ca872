import sys
from pathlib import Path
from typing import Annotated

import typer

from morphtrace_app.options import Selection, takes_selection
from morphtrace_app.run_options import PromptName, Sample, Seed


@takes_selection
def command(
    selection: Selection,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=".jsonl, .json, .csv, .tsv, .xlsx or .yaml; - is JSONL on standard output.",
        ),
    ],
    prompt: PromptName = None,
    sample: Sample = None,
    seed: Seed = None,
    whole_app: Annotated[
        bool, typer.Option("--whole-app", help="Keep only each request's input, for an app.")
    ] = False,
) -> None:
    """Save traced requests as a case file."""
    import orjson

    from morphtrace_evals.cases.traced import cases_from_traces
    from morphtrace_evals.cases.writer import case_row, write_cases
    from morphtrace_evals.runs.settings import RunSettings
    from morphtrace_evals.settings import load_settings
    from morphtrace_evals.tables import check_writable

    to_stdout = str(output) == "-"
    if not to_stdout:
        check_writable(output)
    seed = load_settings(RunSettings, "run", seed=seed).seed
    with selection.open() as store:
        found = cases_from_traces(
            store, selection.filters, prompt=prompt, sample=sample, seed=seed, whole_app=whole_app
        )
    if to_stdout:
        sys.stdout.buffer.writelines(orjson.dumps(case_row(case)) + b"\n" for case in found.cases)
    else:
        write_cases(output, found.cases)
    print(found.summary(), file=sys.stderr)
