"""Keep many cases in little memory: what they repeat once, and their requests as JSON."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import orjson

Packed = bytes | tuple[bytes, ...]  # a JSON value, or the items of a list

_RECENT_PARTS = 1024


class PackedRequest(Mapping[str, Any]):
    """A value is parsed each time it is read. As objects, messages take several times the room."""

    __slots__ = ("_keys", "_values")

    def __init__(self, keys: tuple[str, ...], values: tuple[Packed, ...]) -> None:
        self._keys, self._values = keys, values

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        value = self._values[self._keys.index(key)]
        return orjson.loads(value if isinstance(value, bytes) else b"[%b]" % b",".join(value))

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return repr(dict(self))


class SharedParts:
    """What it returns is shared between cases, so it must never be changed in place."""

    def __init__(self) -> None:
        self._kept: dict[Any, Any] = {}
        self._parsed = lru_cache(_RECENT_PARTS)(orjson.loads)

    def of(self, value: Any, levels: int = 0) -> Any:
        """Return an equal value. The lists and objects that lie `levels` deep are shared whole."""
        if isinstance(value, str):
            return self._kept.setdefault(value, value)
        if not isinstance(value, dict | list):
            return value
        if not levels:
            return self._parsed(orjson.dumps(value))
        if isinstance(value, list):
            return [self.of(item, levels - 1) for item in value]
        return {self.of(key): self.of(item, levels - 1) for key, item in value.items()}

    def packed(self, request: Mapping[str, Any]) -> PackedRequest:
        """Each message is a part of its own, so that a system prompt is shared."""
        keys = tuple(request)
        values = (
            tuple(map(self._json, value))
            if key == "messages" and isinstance(value, list)
            else self._json(value)
            for key, value in request.items()
        )
        return PackedRequest(self._kept.setdefault(keys, keys), tuple(values))

    def _json(self, value: Any) -> Any:
        encoded = bytes(memoryview(orjson.dumps(value)))  # without the spare room behind it
        return self._kept.setdefault(encoded, encoded)
