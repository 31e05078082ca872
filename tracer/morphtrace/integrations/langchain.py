"""LangChain retrievers."""

from types import ModuleType
from typing import Any

from morphtrace.integrations.search import Search, count, trace_searches

# A retriever returns documents without scores. Most stores compute them in one of these.
_SCORED_SEARCHES = (
    "similarity_search_with_score",
    "asimilarity_search_with_score",
    "similarity_search_with_relevance_scores",
    "asimilarity_search_with_relevance_scores",
)


def _store_search(arguments: dict[str, Any]) -> list[Search]:
    query = arguments.get("query")
    return [Search(query if isinstance(query, str) else None, top_k=count(arguments.get("k")))]


def _retrieval(arguments: dict[str, Any]) -> list[Search]:
    retriever = arguments["self"]
    if (store := getattr(retriever, "vectorstore", None)) is not None:
        for name in _SCORED_SEARCHES:
            trace_searches(type(store), name, _store_search)
    settings = {**(getattr(retriever, "search_kwargs", None) or {}), **arguments.get("kwargs", {})}
    top_k = settings.get("k") or getattr(retriever, "k", None) or getattr(retriever, "top_k", None)
    return [Search(arguments["input"], top_k=count(top_k))]


def patch(retrievers: ModuleType) -> None:
    for name in ("invoke", "ainvoke"):
        trace_searches(retrievers.BaseRetriever, name, _retrieval)
