"""A report's gauges for a scrape, a textfile collector or a Pushgateway."""

from collections.abc import Iterable, Mapping
from http.client import HTTPException

from prometheus_client import CollectorRegistry, generate_latest, push_to_gateway
from prometheus_client.core import GaugeMetricFamily

from morphtrace.errors import UnavailableError
from morphtrace_evals.reports.model import Gauge


def families(gauges: Iterable[Gauge]) -> list[GaugeMetricFamily]:
    by_name: dict[str, GaugeMetricFamily] = {}
    for gauge in gauges:
        if gauge.name not in by_name:
            by_name[gauge.name] = GaugeMetricFamily(gauge.name, gauge.help)
        by_name[gauge.name].add_sample(gauge.name, dict(gauge.labels), gauge.value)
    return list(by_name.values())


def exposition(gauges: Iterable[Gauge]) -> bytes:
    return generate_latest(_registry(gauges))


def push(url: str, gauges: Iterable[Gauge], grouping: Mapping[str, str]) -> None:
    """Replace what the Pushgateway holds for `grouping`, so that no older series lingers."""
    try:
        push_to_gateway(url, "morphtrace", _registry(gauges), dict(grouping), timeout=10)
    except (OSError, HTTPException, ValueError) as error:
        cause = error if isinstance(error, OSError) else type(error).__name__
        raise UnavailableError(f"The Pushgateway did not take the metrics: {cause}.") from None


class _Fixed:
    def __init__(self, gauges: Iterable[Gauge]) -> None:
        self._families = families(gauges)

    def collect(self) -> list[GaugeMetricFamily]:
        return self._families


def _registry(gauges: Iterable[Gauge]) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Fixed(gauges))
    return registry
