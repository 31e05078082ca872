"""LlamaIndex retrievers and rerankers."""

from importlib import import_module
from types import ModuleType
from typing import Any

from morphtrace.integrations.search import Reranking, Search, count, trace_searches


def _query_text(query: Any) -> str | None:
    return query if isinstance(query, str) else getattr(query, "query_str", None)


def _retrieval(arguments: dict[str, Any]) -> list[Search]:
    retriever = arguments["self"]
    top_k = getattr(retriever, "similarity_top_k", getattr(retriever, "_similarity_top_k", None))
    return [Search(_query_text(arguments["str_or_query_bundle"]), top_k=count(top_k))]


def _reranking(arguments: dict[str, Any]) -> list[Search]:
    step = arguments["self"]
    name, model = type(step).__name__, getattr(step, "model", None)
    if "rerank" not in name.lower() and not hasattr(step, "top_n"):
        return []  # a postprocessor that filters or rewrites
    query = _query_text(arguments["query_str"] or arguments["query_bundle"])
    top_k = count(getattr(step, "top_n", None))
    return [Reranking(query, top_k=top_k, model=model if isinstance(model, str) else name)]


def patch(core: ModuleType) -> None:
    retriever = import_module(f"{core.__name__}.base.base_retriever").BaseRetriever
    postprocessor = import_module(f"{core.__name__}.postprocessor.types").BaseNodePostprocessor
    for name in ("retrieve", "aretrieve"):
        trace_searches(retriever, name, _retrieval)
    for name in ("postprocess_nodes", "apostprocess_nodes"):
        trace_searches(postprocessor, name, _reranking)
