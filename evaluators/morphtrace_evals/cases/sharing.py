"""Keep once in memory what many cases repeat: system prompts, tools and chunks."""

from functools import lru_cache
from typing import Any

import orjson

_RECENT_PARTS = 1024


class SharedParts:
    """What it returns is shared between cases, so it must never be changed in place."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._parsed = lru_cache(_RECENT_PARTS)(orjson.loads)

    def of(self, value: Any, levels: int = 0) -> Any:
        """Return an equal value. The lists and objects that lie `levels` deep are shared whole."""
        if isinstance(value, str):
            return self._texts.setdefault(value, value)
        if not isinstance(value, dict | list):
            return value
        if not levels:
            return self._parsed(orjson.dumps(value))
        if isinstance(value, list):
            return [self.of(item, levels - 1) for item in value]
        return {self.of(key): self.of(item, levels - 1) for key, item in value.items()}
