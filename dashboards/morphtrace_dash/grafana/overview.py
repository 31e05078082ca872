"""Traffic, failures, latency and cost of each service, and the health of morphtrace itself."""

from grafana_foundation_sdk.builders import stat, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard

from morphtrace_dash.grafana.parts import Rows, board, chart, figure, stacked, traces_link
from morphtrace_dash.grafana.promql import Figures, in_window, per_second
from morphtrace_dash.grafana.traffic import TRAFFIC, traffic_variables

_DURATION = "request_duration_seconds"
_SERVICE = "{{service}}"


def dashboard() -> Dashboard:
    rows: Rows = {"In the chosen range": _window(), "Over time": _over_time(), "Server": _server()}
    description = "Production traffic. Gate and eval calls are never counted here."
    return board("overview", "Service overview", description, "6h", traffic_variables(), rows)


def _window() -> list[stat.Panel]:
    window = Figures(TRAFFIC, in_window, "service")
    rows = [
        ("Requests", "Requests counted in the range.", "short", window.total("requests_total")),
        ("Success rate", "By the spans alone, before feedback.", "percentunit", window.success()),
        ("P95 latency", "Interpolated within a bucket.", "s", window.quantile(0.95, _DURATION)),
        ("Cost", "Of requests that have a price.", "currencyUSD", window.total("cost_usd_total")),
    ]
    return [
        figure(title, text, unit, {_SERVICE: query}).data_links([traces_link("service")])
        for title, text, unit, query in rows
    ]


def _over_time() -> list[timeseries.Panel]:
    live = Figures(TRAFFIC, per_second, "service")
    versions = Figures(TRAFFIC, per_second, "service, prompt_version")
    by_version = "{{service}} {{prompt_version}}"
    by_model = "{{service}} {{model}}"
    of_service, of_version = [traces_link("service")], [traces_link("service", "prompt_version")]
    traffic = {by_version: versions.total("requests_total")}
    return [
        stacked(chart("Traffic", "By prompt version.", "reqps", traffic)).data_links(of_version),
        chart(
            "Success", "By prompt version.", "percentunit", {by_version: versions.success()}
        ).data_links(of_version),
        chart(
            "Latency",
            "Each dot is a request: click it to open its trace.",
            "s",
            {f"{_SERVICE} P{p}": live.quantile(p / 100, _DURATION) for p in (50, 95, 99)},
            exemplars=True,
        ).data_links(of_service),
        stacked(
            chart(
                "Failures",
                "Each type's share of all requests.",
                "percentunit",
                {"{{service}} {{type}}": live.a_request("failures_total", and_by="type")},
            )
        ).data_links([traces_link("service", extra="&failure=${__field.labels.type}")]),
        chart(
            "Tokens a second",
            "Input and output tokens.",
            "short",
            {"{{service}} {{type}}": live.total("tokens_total", and_by="type")},
            8,
        ).data_links(of_service),
        chart(
            "Cost an hour",
            "By the model that gave the answer. Requests without a price are left out.",
            "currencyUSD",
            {by_model: f"3600 * {live.total('cost_usd_total', and_by='model')}"},
            8,
        ).data_links([traces_link("service", "model")]),
        chart(
            "Feedback",
            "Requests that got each kind of feedback, over the requests made at that time.",
            "percentunit",
            {"{{service}} {{kind}}": live.a_request("feedback_total", and_by="kind")},
            8,
        ).data_links(of_service),
    ]


def _server() -> list[timeseries.Panel]:
    def rate(name: str, by: str = "") -> str:
        return f"sum by ({by}) (rate(morphtrace_server_{name}_total[$__rate_interval]))"

    current = "morphtrace_server_refresh_timestamp_seconds"
    return [
        chart(
            "Spans a second",
            "Over all receivers. A rejected record is not sent again.",
            "short",
            {"stored": rate("stored_spans"), "rejected": rate("rejected_records")},
            6,
        ),
        chart(
            "Exports",
            "By HTTP status. Senders retry after 503, and drop the batch after 4xx.",
            "reqps",
            {"{{code}}": rate("exports", "code")},
            6,
        ),
        chart(
            "Waiting for the disk",
            "Received data that is not yet written.",
            "bytes",
            {"{{instance}}": "morphtrace_server_queued_bytes"},
            6,
        ),
        chart(
            "Lag behind the store",
            "How far each part of /metrics was behind when it was scraped.",
            "s",
            {"{{part}}": f"max by (part) (clamp_min(timestamp({current}) - {current}, 0))"},
            6,
        ),
    ]
