"""Where a request's time goes, and how often retrieval leaves it without an answer."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from morphtrace_dash.grafana.parts import Rows, board, chart, figure, stacked, traces_link
from morphtrace_dash.grafana.promql import Figures, in_window, per_second
from morphtrace_dash.grafana.traffic import TRAFFIC, traffic_variables
from morphtrace_store.queries.tallies import STAGES

_STAGE = "stage_duration_seconds"
_FIRST_CHUNK = "first_chunk_seconds"
_NO_CONTEXT = 'type="no_context"'
_SERVICE = "{{service}}"


def dashboard() -> Dashboard:
    window, live = (Figures(TRAFFIC, change, "service") for change in (in_window, per_second))
    requests = [traces_link("service")]
    unanswered = [traces_link("service", extra="&failure=no_context")]
    no_context = "The share of requests that failed with `no_context`."

    def percentiles(histogram: str, also: str = "") -> dict[str, str]:
        return {f"{_SERVICE} P{p}": live.quantile(p / 100, histogram, also) for p in (50, 95)}

    means = [
        figure(
            f"Mean {stage} time",
            "Over the requests that reached the stage.",
            "s",
            {_SERVICE: window.mean(_STAGE, f'stage="{stage}"')},
        ).data_links(requests)
        for stage in STAGES
    ]
    failed = {_SERVICE: window.a_request("failures_total", _NO_CONTEXT)}
    means.append(figure("No context", no_context, "percentunit", failed).data_links(unanswered))
    stages = [
        chart(
            stage.capitalize(),
            "Wall time in the stage: parallel or nested steps count once.",
            "s",
            percentiles(_STAGE, f'stage="{stage}"'),
            8,
        )
        for stage in STAGES
    ]
    split = {"{{service}} {{stage}}": live.a_request(f"{_STAGE}_sum", and_by="stage")}
    tokens = {_SERVICE: live.a_request("tokens_total", 'type="input"')}
    stages += [
        stacked(chart("Where the time goes", "Mean time of a request in each stage.", "s", split)),
        chart("First chunk", "Streamed calls only.", "s", percentiles(_FIRST_CHUNK)),
        chart("Input tokens a request", "It grows with the retrieved context.", "short", tokens),
    ]
    failing = {_SERVICE: live.a_request("failures_total", _NO_CONTEXT)}
    over_time = [
        *(panel.data_links(requests) for panel in stages),
        chart("No context over time", no_context, "percentunit", failing).data_links(unanswered),
    ]
    description = "Retrieval, rerank and generation in production traffic."
    rows: Rows = {"In the chosen range": means, "Over time": over_time}
    return board("rag", "RAG stages", description, "6h", traffic_variables(), rows)
