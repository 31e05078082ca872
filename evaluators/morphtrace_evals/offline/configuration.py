"""A run's fixed configuration, as lines to show or to compare."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from morphtrace import schema
from morphtrace_evals.cases.texts import as_text

_SETTINGS = {
    "model": schema.REQUEST_MODEL,
    "prompt_version": schema.PROMPT_VERSION,
    "temperature": schema.TEMPERATURE,
    "top_p": schema.TOP_P,
    "max_tokens": schema.MAX_TOKENS,
    "top_k": schema.RETRIEVAL_TOP_K,
    "data_source": schema.DATA_SOURCE,
}
_VALUES_KEPT = 10
_DEEPEST_NAME = 2  # dots; a response format stays in one piece


class Observed:
    """The settings that an app's own spans show, by step."""

    def __init__(self) -> None:
        self._values: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, spans: Iterable[Mapping[str, Any]]) -> None:
        for attributes in spans:
            if step := schema.KIND_BY_OPERATION.get(attributes.get(schema.OPERATION, "")):
                for name, key in _SETTINGS.items():
                    if key in attributes:
                        self._values[f"{step}.{name}"].add(as_text(attributes[key]))

    def facts(self) -> dict[str, str]:
        return {
            name: ", ".join(sorted(values)[:_VALUES_KEPT])
            for name, values in sorted(self._values.items())
        }


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Return each value that is set, under a name such as `target.parameters.temperature`."""
    lines: dict[str, str] = {}
    for name, value in config.items():
        if isinstance(value, Mapping) and prefix.count(".") < _DEEPEST_NAME:
            lines |= flattened(value, f"{prefix}{name}.")
        elif value not in (None, [], ()):
            lines[prefix + name] = as_text(value)
    return lines
