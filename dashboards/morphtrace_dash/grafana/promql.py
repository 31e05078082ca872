"""PromQL over morphtrace's series. A second server that exports the same ones adds nothing."""

from collections.abc import Callable
from dataclasses import dataclass

_ONCE = "max without (instance, pod)"

Change = Callable[[str], str]


def per_second(series: str) -> str:
    return f"{_ONCE} (rate({series}[$__rate_interval]))"


def in_window(series: str) -> str:
    """A counter's exact rise over the time picker's range.

    These counters survive restarts, so a difference is enough. `increase()` would extrapolate,
    and would miss the requests with which a new arm or prompt version begins.
    """
    now = f"{_ONCE} ({series})"
    before = f"{_ONCE} (last_over_time({series}[1d] offset $__range))"
    return f"clamp_min({now} - {before}, 0) or {now}"


@dataclass(frozen=True, slots=True)
class Series:
    """The series that start with `prefix` and match a dashboard's variables."""

    prefix: str
    matchers: str

    def select(self, name: str, also: str = "") -> str:
        return f"{self.prefix}{name}{{{', '.join(filter(None, (self.matchers, also)))}}}"

    def gauge(self, name: str, also: str = "") -> str:
        return f"{_ONCE} ({self.select(name, also)})"


@dataclass(frozen=True, slots=True)
class Figures:
    """Figures from counters, as they `change`, grouped `by` some labels."""

    series: Series
    change: Change
    by: str = ""

    def total(self, name: str, also: str = "", *, and_by: str = "") -> str:
        labels = ", ".join(filter(None, (self.by, and_by)))
        return f"sum by ({labels}) ({self.change(self.series.select(name, also))})"

    def a_request(self, name: str, also: str = "", *, and_by: str = "") -> str:
        return self._ratio(self.total(name, also, and_by=and_by), "requests_total")

    def success(self) -> str:
        return self.a_request("requests_total", 'outcome="success"')

    def cost(self) -> str:
        return self._ratio(self.total("cost_usd_total"), "priced_requests_total")

    def mean(self, histogram: str, also: str = "") -> str:
        return self._ratio(self.total(f"{histogram}_sum", also), f"{histogram}_count", also)

    def quantile(self, level: float, histogram: str, also: str = "") -> str:
        buckets = self.total(f"{histogram}_bucket", also, and_by="le")
        return f"histogram_quantile({level}, {buckets})"

    def _ratio(self, above: str, below: str, also: str = "") -> str:
        return f"{above} / on ({self.by}) group_left () ({self.total(below, also)} > 0)"
