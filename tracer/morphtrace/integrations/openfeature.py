"""A flag that OpenFeature evaluates for a request is an exposure, as `assign` would record."""

from importlib import import_module
from types import ModuleType
from typing import Any

from morphtrace import exposures
from morphtrace.diagnostics import guarded
from morphtrace.integrations.patching import Method, wrap
from morphtrace.jsontext import as_text
from morphtrace.scope import scope_of
from morphtrace.starting import should_trace

_CONTEXT_POSITION = 3  # after the flag's type, key and default


@guarded
def _evaluated(client: Any, args: tuple[Any, ...], kwargs: dict[str, Any], details: Any) -> None:
    # After an error or with the flag off, the user got the code's default and no arm.
    if details.error_code or details.reason == "DISABLED" or not should_trace():
        return
    api, scope = import_module("openfeature.api"), scope_of()
    given = kwargs.get("evaluation_context", next(iter(args[_CONTEXT_POSITION:]), None))
    contexts = (given, client.context, api.get_transaction_context(), api.get_evaluation_context())
    user = next((c.targeting_key for c in contexts if c and c.targeting_key), scope.user)
    if user or scope.span:
        exposures.record(details.flag_key, details.variant or as_text(details.value), user)


def _around_evaluate(evaluate: Method) -> Method:
    def wrapper(client: Any, *args: Any, **kwargs: Any) -> Any:
        details = evaluate(client, *args, **kwargs)
        _evaluated(client, args, kwargs, details)
        return details

    return wrapper


def _around_async_evaluate(evaluate: Method) -> Method:
    async def wrapper(client: Any, *args: Any, **kwargs: Any) -> Any:
        details = await evaluate(client, *args, **kwargs)
        _evaluated(client, args, kwargs, details)
        return details

    return wrapper


def patch(module: ModuleType) -> None:
    wrap(module.OpenFeatureClient, "evaluate_flag_details", _around_evaluate)
    wrap(module.OpenFeatureClient, "evaluate_flag_details_async", _around_async_evaluate)
