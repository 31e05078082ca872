from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from morphtrace.errors import MorphtraceError
from morphtrace_app.options import JsonFlag, Outputs, Selection, option, switch, takes_selection
from morphtrace_app.report_options import LinkTo, Notify, Pushgateway
from morphtrace_app.run_options import TARGET_HELP, takes_run_settings

if TYPE_CHECKING:
    from morphtrace_evals.offline.job import Job

Texts = list[str] | None


@takes_selection
@takes_run_settings
def command(
    selection: Selection,
    run_settings: Any,
    cases: Annotated[Path | None, typer.Argument(metavar="CASES", help="A case file.")] = None,
    target: Annotated[
        Texts, option("TARGET", f"{TARGET_HELP} Several are shown side by side.")
    ] = None,
    system: Annotated[Path | None, option("FILE", "A system prompt for the targets.")] = None,
    least: Annotated[
        Texts, option("METRIC=VALUE", "Fail the build if the metric is lower.", "--min")
    ] = None,
    most: Annotated[
        Texts, option("METRIC=VALUE", "Fail the build if the metric is higher.", "--max")
    ] = None,
    max_error_rate: Annotated[
        float | None, option("RATE", "The limit on failed calls.  [default: 0.05]")
    ] = None,
    schema: Annotated[
        str | None, option("SCHEMA", "A JSON Schema file or py:module:Model for the outputs.")
    ] = None,
    accept_json: Annotated[
        str | None,
        option("bare|fenced|embedded", "The loosest JSON that parses.  [default: fenced]"),
    ] = None,
    class_field: Annotated[str | None, option("FIELD", "The field that macro_f1 is of.")] = None,
    k: Annotated[
        Texts, option("K", "Ranks for recall and NDCG.  [default: 1,3,5,10]", "--k")
    ] = None,
    min_grade: Annotated[int | None, option("N", "The least relevant grade.  [default: 1]")] = None,
    citations: Annotated[
        bool | None, switch("--citations/--no-citations", "Require citation marks.  [default: on]")
    ] = None,
    scorer: Annotated[Texts, option("py:module:function", "A scorer of your own.")] = None,
    comparator: Annotated[
        str | None, option("NAME", "label, number, text, judge or py:module:function.")
    ] = None,
    judge: Annotated[str | None, option("TARGET", "A model that compares the answers.")] = None,
    record: Annotated[Texts, option("NAME=VALUE", "A fact to keep with the run.")] = None,
    failures: Annotated[Path | None, option("FILE", "Where the failed cases are saved.")] = None,
    qrels: Annotated[Path | None, option("FILE", "TREC judgements, in place of CASES.")] = None,
    run: Annotated[list[Path] | None, option("FILE", "A TREC run, in place of a target.")] = None,
    before_rerank: Annotated[Path | None, option("FILE", "The TREC run before the rerank.")] = None,
    from_traces: Annotated[
        bool, switch("--from-traces", "Score stored traces, and call no target.")
    ] = False,
    as_json: JsonFlag = False,
    outputs: Outputs = None,
    notify: Notify = None,
    pushgateway: Pushgateway = None,
    link_to: LinkTo = None,
) -> None:
    """Score extraction, retrieval and answers, and say whose fault each failure is."""
    from morphtrace_evals.cases.reader import read_cases
    from morphtrace_evals.comparators import CompareSettings
    from morphtrace_evals.offline.job import Source, make_job
    from morphtrace_evals.offline.run import run_job
    from morphtrace_evals.offline.settings import EvalSettings
    from morphtrace_evals.reports.delivery import Delivery
    from morphtrace_evals.reports.render import check_files
    from morphtrace_evals.settings import load_settings
    from morphtrace_evals.tables import read_text
    from morphtrace_evals.targets.resolve import resolve_target
    from morphtrace_store.announcement import server_url
    from morphtrace_store.records import Filters

    if selection.filters != Filters() and not from_traces:
        raise MorphtraceError(
            "The filters choose among traces. Leave them out, or add --from-traces."
        )
    for source_file in (cases, qrels, *(run or ())):
        check_files(source_file, outputs or (), failures)
    server = link_to or server_url(selection.settings)
    delivery = Delivery(outputs or (), as_json, notify or (), pushgateway, server)
    settings = load_settings(
        EvalSettings,
        "eval",
        min=least,
        max=most,
        max_error_rate=max_error_rate,
        output_schema=schema
        if not schema or schema.startswith("py:")
        else str(Path(schema).absolute()),
        accept_json=accept_json,
        class_field=class_field,
        k=k and ",".join(k).split(","),
        min_grade=min_grade,
        citations=citations,
        scorers=scorer,
        record=record,
    )
    compare = load_settings(CompareSettings, "compare", comparator=comparator, judge=judge)
    sources: list[Source]
    if qrels or run or before_rerank:
        from morphtrace_evals.offline.trec import read_qrels, trec_run

        if not (qrels and run) or cases or target or system or from_traces:
            raise MorphtraceError("Give --qrels and --run together, with no case file or target.")
        suite, found = qrels.name, read_qrels(qrels)
        sources = [trec_run(found, path, before_rerank) for path in run]
    elif from_traces:
        from morphtrace_evals.offline import recorded

        if target or system:
            raise MorphtraceError(
                "--from-traces scores what was recorded, and calls no target. To replay traces, "
                "save them with `morphtrace cases -o FILE`, and give that file."
            )
        labelled = read_cases(cases) if cases else None
        with selection.open() as store:
            found, traces = recorded.from_traces(store, selection.filters, labelled)
        suite, sources = cases.stem if cases else selection.filters.service or "traces", [traces]
    elif cases:
        prompt = read_text(system).strip() if system else None
        suite, found = cases.stem, read_cases(cases)
        sources = [resolve_target(spec, system=prompt) for spec in target or ["openai"]]
    else:
        raise MorphtraceError("Give a case file, --from-traces, or --qrels and --run.")
    job = make_job(suite, found, sources, settings, run_settings, compare, failures_file=failures)
    if run_settings.dry_run:
        _print_estimate(job, as_json=as_json)
        return
    outcome = run_job(job, selection.settings)
    targets = ",".join(source.name for source in sources)
    delivery.send(
        outcome.report(),
        outcome.to_json() if as_json or not outcome.run_file else b"",
        run_file=outcome.run_file,
        grouping={"eval": job.suite, "targets": targets, "source": run_settings.source},
    )
    raise typer.Exit(outcome.worst.exit_code)


def _print_estimate(job: "Job", *, as_json: bool) -> None:
    from dataclasses import asdict

    import orjson

    from morphtrace_evals.offline.api import planned
    from morphtrace_evals.reports.figures import counted
    from morphtrace_evals.reports.render import print_json

    if as_json:
        print_json(orjson.dumps({"cases": len(job.cases), **asdict(planned(job))}))
    else:
        print(f"{counted(len(job.cases), 'case')}. {planned(job).summary()}")
