from pathlib import Path
from typing import Annotated, Any

import typer

from morphtrace.errors import MorphtraceError
from morphtrace_app.options import JsonFlag, Outputs, Selection, option, switch, takes_selection
from morphtrace_app.report_options import LinkTo, Notify, Pushgateway
from morphtrace_app.run_options import TARGET_HELP, PromptName, Sample, takes_run_settings


def _limit(what: str, default: float) -> Any:
    return option("RATE|off", f"The limit on {what}.  [default: {default}]")


@takes_selection
@takes_run_settings
def command(
    selection: Selection,
    run_settings: Any,
    cases: Annotated[Path | None, typer.Argument(metavar="CASES", help="A case file.")] = None,
    target: Annotated[str, option("TARGET", f"{TARGET_HELP}  [default: openai]")] = "openai",
    baseline: Annotated[
        str | None, option("B", "A target, `recorded`, a saved run, or a net AVS such as 0.035.")
    ] = None,
    system: Annotated[Path | None, option("FILE", "A new system prompt for the candidate.")] = None,
    full: Annotated[bool, switch("--full", "Run every case, and judge at the end.")] = False,
    strict: Annotated[bool | None, switch("--strict", "Fail unless the verdict is pass.")] = None,
    max_avs: Annotated[str | None, _limit("net AVS", 0.08)] = None,
    max_delta: Annotated[str | None, _limit("its rise over the baseline", 0.03)] = None,
    max_noise: Annotated[str | None, _limit("the noise floor", 0.3)] = None,
    max_acc_drop: Annotated[str | None, _limit("the drop in clean accuracy", 0.05)] = None,
    max_error_rate: Annotated[str | None, _limit("failed calls", 0.05)] = None,
    allow_constant: Annotated[
        bool | None, switch("--allow-constant", "Accept one answer to every unlabelled case.")
    ] = None,
    by: Annotated[
        list[str] | None, option("FIELD", "Also judge each value of this case field alone.")
    ] = None,
    operator: Annotated[list[str] | None, option("NAME", "Use only these operators.")] = None,
    variants: Annotated[
        int | None,
        typer.Option(metavar="M", min=1, max=100, help="Variants a repeat.  [default: 3]"),
    ] = None,
    protect: Annotated[list[str] | None, option("TERM", "A term to leave unchanged.")] = None,
    comparator: Annotated[
        str | None,
        option("NAME", "label, number, json, tool_call, text, judge or py:module:function."),
    ] = None,
    judge: Annotated[str | None, option("TARGET", "A model that compares the answers.")] = None,
    shrink_calls: Annotated[
        int | None, option("N", "Calls to confirm and shrink fragile cases.  [default: 100]")
    ] = None,
    save_fragile: Annotated[
        Path | None, option("FILE", "Save the fragile cases, with their variants, as a case file.")
    ] = None,
    as_json: JsonFlag = False,
    outputs: Outputs = None,
    notify: Notify = None,
    pushgateway: Pushgateway = None,
    link_to: LinkTo = None,
    from_traces: Annotated[
        bool, switch("--from-traces", "Replay traced requests, in place of CASES.")
    ] = False,
    prompt: PromptName = None,
    sample: Sample = None,
    each_version: Annotated[
        bool | None,
        switch(
            "--each-version/--one-run",
            "A run for each traced prompt version.  [default: if scheduled]",
        ),
    ] = None,
) -> None:
    """Replay cases with harmless noise, and block a release whose answers flip."""
    from morphtrace_app.gate_runs import deliver, print_estimate, traced_jobs
    from morphtrace_evals.cases.reader import read_cases
    from morphtrace_evals.comparators import CompareSettings
    from morphtrace_evals.metamorphic.baseline import resolve_baseline
    from morphtrace_evals.metamorphic.job import Setup
    from morphtrace_evals.metamorphic.run import run_job
    from morphtrace_evals.metamorphic.settings import GateSettings
    from morphtrace_evals.metamorphic.variants import VariantSettings
    from morphtrace_evals.reports.delivery import Delivery
    from morphtrace_evals.reports.render import check_files
    from morphtrace_evals.settings import load_settings
    from morphtrace_evals.tables import read_text
    from morphtrace_evals.targets.resolve import resolve_target
    from morphtrace_store.announcement import server_url
    from morphtrace_store.records import Filters

    if from_traces == (cases is not None):
        raise MorphtraceError("Give either a case file or --from-traces.")
    if cases and (selection.filters != Filters() or prompt or sample or each_version):
        raise MorphtraceError(
            "--sample, --prompt, --each-version and the filters choose among traces. "
            "Leave them out, or use --from-traces in place of the case file."
        )
    check_files(cases, outputs or (), save_fragile)
    server = link_to or server_url(selection.settings)
    delivery = Delivery(outputs or (), as_json, notify or (), pushgateway, server)
    limits = load_settings(
        GateSettings,
        "gate",
        early_stop=False if full else None,
        strict=strict,
        max_avs=max_avs,
        max_delta=max_delta,
        max_noise=max_noise,
        max_acc_drop=max_acc_drop,
        max_error_rate=max_error_rate,
        allow_constant=allow_constant,
        by=by,
        shrink_calls=shrink_calls,
    )
    candidate = resolve_target(target, system=read_text(system).strip() if system else None)
    setup = Setup(
        candidate,
        resolve_baseline(baseline, candidate),
        limits,
        run_settings,
        load_settings(
            VariantSettings, "variants", count=variants, operators=operator, protect=protect
        ),
        load_settings(CompareSettings, "compare", comparator=comparator, judge=judge),
    )
    if each_version is None:
        each_version = run_settings.source == "scheduled"
    if cases:
        jobs = [setup.job(cases.stem, read_cases(cases))]
    else:
        jobs = traced_jobs(
            setup, selection, prompt=prompt, sample=sample, each_version=each_version
        )
    if run_settings.dry_run:
        print_estimate(jobs, as_json=as_json)
        return
    outcomes = [run_job(job, selection.settings) for job in jobs]
    raise typer.Exit(deliver(outcomes, delivery, save_fragile))
