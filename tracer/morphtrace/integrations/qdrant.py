"""Qdrant queries."""

from types import ModuleType
from typing import Any

from morphtrace.integrations.search import Search, count, trace_searches


def _search(arguments: dict[str, Any], query: Any, limit: object) -> Search:
    """Only a query that Qdrant embeds itself has a text."""
    text = getattr(getattr(query, "nearest", query), "text", None)
    return Search(text, top_k=count(limit), source=arguments["collection_name"])


def _one(arguments: dict[str, Any]) -> list[Search]:
    return [_search(arguments, arguments.get("query"), arguments["limit"])]


def _batch(arguments: dict[str, Any]) -> list[Search]:
    return [
        _search(arguments, getattr(request, "query", None), request.limit)
        for request in arguments["requests"]
    ]


def _grouped_hits(result: Any) -> list[list[Any]]:
    return [[hit for group in result.groups for hit in group.hits]]


def patch(module: ModuleType) -> None:
    for client in (module.QdrantClient, module.AsyncQdrantClient):
        trace_searches(client, "query_points", _one, lambda result: [result.points])
        trace_searches(client, "query_batch_points", _batch, lambda all_: [r.points for r in all_])
        trace_searches(client, "query_points_groups", _one, _grouped_hits)
        trace_searches(client, "search", _one)  # clients before 1.16
