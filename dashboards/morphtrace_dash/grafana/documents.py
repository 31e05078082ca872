"""Every dashboard, as the text of its file."""

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from morphtrace_dash.grafana import ab, overview, rag, robustness


def documents() -> dict[str, str]:
    encoder = JSONEncoder(sort_keys=True, indent=1)
    boards = (module.dashboard().build() for module in (ab, overview, rag, robustness))
    return {f"{board.uid}.json": f"{encoder.encode(board)}\n" for board in boards}
