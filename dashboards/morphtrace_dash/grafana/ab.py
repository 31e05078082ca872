"""Which arm is better, and whether that can be trusted."""

from grafana_foundation_sdk.builders import stat, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard

from morphtrace_dash.grafana.parts import (
    board,
    chart,
    figure,
    link,
    traces_link,
    variable,
    word,
)
from morphtrace_dash.grafana.promql import Figures, Series, in_window, per_second

_THE_EXPERIMENT = 'experiment="$experiment"'
_THE_ARMS = f'{_THE_EXPERIMENT}, arm=~"$arm"'
_EXPERIMENT = Series("morphtrace_ab_", _THE_EXPERIMENT)
_ARMS = Series("morphtrace_ab_", _THE_ARMS)
_TRAFFIC = Series("morphtrace_arm_", _THE_ARMS)
_DURATION = "request_duration_seconds"
_ARM = "{{arm}}"
_DECISIONS = {
    "ship": ("Ship", "green"),
    "keep_running": ("Keep running", "blue"),
    "no_difference": ("No difference", "purple"),
    "roll_back": ("Roll back", "red"),
    "invalid": ("Invalid", "orange"),
}


def dashboard() -> Dashboard:
    requests = "morphtrace_arm_requests_total"
    return board(
        "ab",
        "A/B window",
        "The decision on an experiment, and each arm's figures over the chosen time range.",
        "24h",
        [
            variable("experiment", requests, many=False),
            variable("arm", f"{requests}{{{_THE_EXPERIMENT}}}"),
        ],
        {
            "Decision: the whole experiment, up to the end of the range": _decision(),
            "Arms in the chosen range": _window(),
            "Arm minus control, with bounds that stay valid however often you look": _differences(),
            "Arms over time": _over_time(),
        },
    )


def _decision() -> list[stat.Panel]:
    def decided(series: Series, gauge: str) -> dict[str, tuple[str, str]]:
        return {
            f"max without (decision) ({series.gauge(gauge, f'decision={name!r}')}) == 1": shown
            for name, shown in _DECISIONS.items()
        }

    alarm = _EXPERIMENT.gauge("sample_ratio_alarm")
    split = {f"{alarm} == 0": ("As planned", "green"), f"{alarm} == 1": ("Mismatch", "red")}
    report = link("Read the reasons", "/experiments?name=${experiment:percentencode}")
    panels = [
        word(
            "Decision",
            "As `morphtrace ab` gives it. Click for the reasons.",
            decided(_EXPERIMENT, "decision"),
            "{{experiment}}",
        ),
        word(
            "Each arm against control",
            "The decision on each arm by itself.",
            decided(_ARMS, "arm_decision"),
            "{{arm}} against {{control}}",
        ),
        word(
            "Split of users",
            "A mismatch with the planned shares means that no comparison can be trusted.",
            split,
            "{{experiment}}",
        ),
        figure(
            "Users",
            "Users of each arm, those left out for being in two, and how many more are needed.",
            "short",
            {
                _ARM: _ARMS.gauge("users"),
                "in two arms": _EXPERIMENT.gauge("users_in_two_arms"),
                "still needed for {{arm}}": _ARMS.gauge("users_needed"),
            },
        ),
        figure(
            "Success rate, whole experiment",
            "With later feedback, and without users who were in two arms.",
            "percentunit",
            {_ARM: _ARMS.gauge("success_ratio")},
            12,
        ),
        figure(
            "P95 latency, whole experiment",
            "Exact, from the stored requests.",
            "s",
            {_ARM: _ARMS.gauge("latency_seconds", 'percentile="95"')},
            12,
        ),
    ]
    return [panel.data_links([report]) for panel in panels]


def _window() -> list[stat.Panel]:
    window = Figures(_TRAFFIC, in_window, "experiment, arm")

    def feedback(kind: str) -> str:
        return window.a_request("feedback_total", f'kind="{kind}"')

    rough = "Interpolated within a bucket of the histogram."
    late = "Requests that got this feedback in the range, over the requests made in it."
    rows = [
        ("Requests", "Requests counted in the range.", "short", window.total("requests_total")),
        ("Success rate", "By the spans alone, before feedback.", "percentunit", window.success()),
        ("Complaint rate", late, "percentunit", feedback("complaint")),
        ("Rollback rate", late, "percentunit", feedback("rollback")),
        ("Mean latency", "Of successes and failures alike.", "s", window.mean(_DURATION)),
        *((f"P{p} latency", rough, "s", window.quantile(p / 100, _DURATION)) for p in (50, 95, 99)),
        ("Cost a request", "Over the requests that have a price.", "currencyUSD", window.cost()),
    ]
    panels = [figure(title, text, unit, {_ARM: query}) for title, text, unit, query in rows]
    by_stage = Figures(_TRAFFIC, in_window, "experiment, arm, stage")
    panels += [
        figure(
            "Tokens a request",
            "Input and output tokens over all requests.",
            "short",
            {"{{arm}} {{type}}": window.a_request("tokens_total", and_by="type")},
        ),
        figure(
            "Time in each stage",
            "The mean over the requests that reached the stage.",
            "s",
            {"{{arm}} {{stage}}": by_stage.mean("stage_duration_seconds")},
        ),
        figure(
            "Failure types",
            "Each type's share of all requests. Types that did not occur are left out.",
            "percentunit",
            {"{{arm}} {{type}}": f"{window.a_request('failures_total', and_by='type')} > 0"},
        ).no_value("none"),
    ]
    return [panel.data_links([traces_link("experiment", "arm")]) for panel in panels]


def _differences() -> list[timeseries.Panel]:
    text = "The difference is proven once `low` and `high` are on one side of zero."
    return [
        chart(
            title,
            text,
            unit,
            {"{{arm}} {{bound}}": _ARMS.gauge(f"difference_{gauge}", f'metric="{metric}"')},
        ).axis_centered_zero(True)
        for title, unit, gauge, metric in (
            ("Difference in success rate", "percentunit", "ratio", "success_rate"),
            ("Difference in P95 latency", "s", "seconds", "latency_p95"),
            ("Difference in cost a request", "currencyUSD", "usd", "cost_per_request"),
            ("Difference in complaint rate", "percentunit", "ratio", "complaint_rate"),
        )
    ]


def _over_time() -> list[timeseries.Panel]:
    live = Figures(_TRAFFIC, per_second, "experiment, arm")
    panels = [
        chart("Traffic", "Requests a second.", "reqps", {_ARM: live.total("requests_total")}, 8),
        chart("Success", "By the spans alone.", "percentunit", {_ARM: live.success()}, 8),
        chart(
            "Latency, P95",
            "Each dot is a request: click it to open its trace.",
            "s",
            {_ARM: live.quantile(0.95, _DURATION)},
            8,
            exemplars=True,
        ),
    ]
    return [panel.data_links([traces_link("experiment", "arm")]) for panel in panels]
