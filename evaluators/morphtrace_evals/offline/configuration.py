"""A run's fixed configuration, as lines to show or to compare."""

from collections.abc import Mapping
from typing import Any

from morphtrace_evals.cases.texts import as_text


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Return each value that is set, under a name such as `target.parameters.temperature`."""
    lines = {}
    for name, value in config.items():
        if isinstance(value, Mapping):
            lines |= flattened(value, f"{prefix}{name}.")
        elif value not in (None, [], ()):
            lines[prefix + name] = as_text(value)
    return lines
