"""The helpers under their public names."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from morphtrace.blocks import Block
from morphtrace.helpers import Llm, Prompt, Request, Tool
from morphtrace.rag import FinalContext, Rerank, Retrieval

P = ParamSpec("P")
B_co = TypeVar("B_co", bound=Block, covariant=True)
F = TypeVar("F", bound=Callable[..., Any])


class Helper(Protocol[P, B_co]):
    @overload
    def __call__(self, function: F, /) -> F: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> B_co: ...


def _helper(block: Callable[P, B_co]) -> Helper[P, B_co]:
    """Allow `@morphtrace.tool` as well as `@morphtrace.tool()`."""

    @functools.wraps(block, updated=())
    def helper(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs and callable(args[0]):
            return cast(Any, block)()(args[0])
        return block(*args, **kwargs)

    return cast("Helper[P, B_co]", helper)


request = _helper(Request)
retrieval = _helper(Retrieval)
rerank = _helper(Rerank)
context = _helper(FinalContext)
prompt = _helper(Prompt)
tool = _helper(Tool)
llm = _helper(Llm)
