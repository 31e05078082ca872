"""Series written out ahead of the scrape, in both formats that a scraper may ask for."""

from collections.abc import Iterable
from typing import NamedTuple

from prometheus_client import Metric, generate_latest
from prometheus_client.openmetrics import exposition as openmetrics

END = b"# EOF\n"


class Text(NamedTuple):
    plain: bytes = b""
    open_metrics: bytes = b""  # with exemplars, and without its last line, so that parts join up


class _Families:
    def __init__(self, families: Iterable[Metric]) -> None:
        self._families = [family for family in families if family.samples]

    def collect(self) -> list[Metric]:
        return self._families


def render(families: Iterable[Metric]) -> Text:
    collector = _Families(families)
    rich = openmetrics.generate_latest(collector)  # type: ignore[no-untyped-call]
    return Text(generate_latest(collector), rich.removesuffix(END))
