"""The variables that choose which production traffic a dashboard shows."""

from grafana_foundation_sdk.builders.dashboard import QueryVariable

from morphtrace_dash.grafana.parts import variable
from morphtrace_dash.grafana.promql import Series

_SERVICE = 'service=~"$service"'
TRAFFIC = Series("morphtrace_", f'{_SERVICE}, model=~"$model", prompt_version=~"$prompt_version"')


def traffic_variables() -> list[QueryVariable]:
    requests = "morphtrace_requests_total"
    return [
        variable("service", requests),
        variable("model", f"{requests}{{{_SERVICE}}}"),
        variable("prompt_version", f"{requests}{{{_SERVICE}}}"),
    ]
