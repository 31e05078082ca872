"""The latest gate and eval runs, and how they have moved."""

from grafana_foundation_sdk.builders import stat, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard

from morphtrace_dash.grafana.parts import board, chart, figure, link, variable, word
from morphtrace_dash.grafana.promql import Series

_RUNS = Series("morphtrace_", 'suite=~"$suite", target=~"$target", source=~"$source"')
_RUN = "{{suite}} {{target}} {{source}}"
_VERDICTS = {
    "pass": ("Pass", "green"),
    "block": ("Block", "red"),
    "inconclusive": ("Inconclusive", "orange"),
}


def dashboard() -> Dashboard:
    # A Pushgateway or a `.prom` file has the timestamps too, so this works without a server.
    any_run = '{__name__=~"morphtrace_(gate|eval)_timestamp_seconds"}'
    gates, evals = [link("Open the gate runs", "/gates")], [link("Open the eval runs", "/evals")]
    return board(
        "robustness",
        "Robustness",
        "How often harmless noise changes the answer (AVS), and offline eval scores.",
        "14d",
        [variable(label, any_run) for label in ("suite", "target", "source")],
        {
            "Latest gate runs": [panel.data_links(gates) for panel in _latest()],
            "Gate runs over time": [panel.data_links(gates) for panel in _over_time()],
            "Eval runs": [panel.data_links(evals) for panel in _evals()],
        },
    )


def _latest() -> list[stat.Panel]:
    verdicts = {
        f"max without (verdict) ({_RUNS.gauge('gate_verdict', f'verdict={name!r}')}) == 1": shown
        for name, shown in _VERDICTS.items()
    }
    return [
        word("Verdict", "Of the latest run of each suite and target.", verdicts, _RUN),
        figure(
            "Net AVS",
            "AVS less the model's own randomness. Limits and alerts use this.",
            "percentunit",
            {_RUN: _RUNS.gauge("net_avs_ratio")},
        ),
        figure(
            "Raw AVS",
            "The share of variants whose answer differed from the clean one.",
            "percentunit",
            {_RUN: _RUNS.gauge("avs_ratio")},
        ),
        figure(
            "Last run",
            "When the latest run finished.",
            "dateTimeFromNow",
            {_RUN: f"1000 * {_RUNS.gauge('gate_timestamp_seconds')}"},
        ),
    ]


def _over_time() -> list[timeseries.Panel]:
    net = {
        _RUN: _RUNS.gauge("net_avs_ratio"),
        f"{_RUN} low": _RUNS.gauge("net_avs_lower_ratio"),
        f"{_RUN} high": _RUNS.gauge("net_avs_upper_ratio"),
        "limit": f"min({_RUNS.select('net_avs_limit_ratio')})",
    }
    text = "With its interval and the lowest limit. Scheduled runs: a line a prompt version."
    return [
        chart("Net AVS over time", text, "percentunit", net, 24),
        chart(
            "AVS by operator",
            "Which kind of noise flips answers: the worst of the chosen runs.",
            "percentunit",
            {"{{operator}}": f"max by (operator) ({_RUNS.select('operator_avs_ratio')})"},
        ),
        chart(
            "Clean accuracy",
            "On the unchanged inputs. It needs cases with expected answers.",
            "percentunit",
            {_RUN: _RUNS.gauge("clean_accuracy_ratio")},
        ),
        chart(
            "Noise floor",
            "How often two clean calls disagree.",
            "percentunit",
            {_RUN: _RUNS.gauge("noise_ratio")},
        ),
        chart(
            "Run time",
            "How long the latest gate run took.",
            "s",
            {_RUN: _RUNS.gauge("run_duration_seconds", 'kind="gate"')},
        ),
    ]


def _evals() -> list[timeseries.Panel]:
    scores = {"{{suite}} {{target}} {{metric}}": _RUNS.gauge("eval_score_ratio")}
    causes = {"{{suite}} {{target}} {{cause}}": _RUNS.gauge("eval_failed_cases")}
    return [
        chart("Eval scores", "Each score of the latest eval run.", "percentunit", scores),
        chart("Failed cases", "By the likely cause.", "short", causes),
    ]
