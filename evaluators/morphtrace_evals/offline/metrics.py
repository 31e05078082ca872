"""The metrics' names. What follows a dot narrows one: `accuracy.intent`, `pass_rate.zh`."""

from morphtrace_evals.reports import figures

BEFORE_RERANK = "before_rerank"

ANSWERS = (
    *("pass_rate", "parse_rate", "fenced_rate", "match_rate", "accuracy"),
    *("macro_precision", "macro_recall", "macro_f1"),
    *("citation_coverage", "citation_validity", "must_cite_hit"),
    *("no_context_refusal", "wrong_refusal"),
)
RANKING = ("mrr", "recall", "ndcg")
SYSTEM = (
    *("error_rate", "latency_mean_ms", "latency_p95_ms"),
    *("input_tokens", "output_tokens", "cost_usd"),
)
BUILT_IN = (*ANSWERS, *RANKING, *SYSTEM)
LOWER_IS_BETTER = ("fenced_rate", "wrong_refusal", *SYSTEM)


def family(metric: str) -> str:
    """
    >>> family("recall@5.before_rerank")
    'recall'
    """
    return metric.partition(".")[0].partition("@")[0]


def is_ratio(metric: str) -> bool:
    return metric == "error_rate" or family(metric) not in SYSTEM


def in_order(metrics: list[str]) -> list[str]:
    """Users' own scorers come after the other scores, and before the system's figures."""
    order = {name: place for place, name in enumerate((*ANSWERS, *RANKING, "", *SYSTEM))}
    return sorted(metrics, key=lambda name: (order.get(family(name), order[""]), "." in name))


def shown(metric: str, value: float | None) -> str:
    if metric.endswith("_ms") and not is_ratio(metric):
        return figures.milliseconds(value)
    if not is_ratio(metric):
        return figures.dollars(value) if metric == "cost_usd" else figures.count(value)
    if value is not None and (family(metric) in ("mrr", "ndcg") or metric.startswith("macro_")):
        return f"{value:.3f}"
    return figures.percent(value)
