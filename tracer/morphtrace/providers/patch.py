"""The edits that turn one JSON value into another: `[path, value]` sets, `[path]` removes."""

from collections.abc import Iterator
from typing import Any

Edit = list[Any]


def differences(have: Any, want: Any, path: tuple[str | int, ...] = ()) -> Iterator[Edit]:
    if have == want:
        return
    if isinstance(have, dict) and isinstance(want, dict):
        for key, value in want.items():
            if key in have:
                yield from differences(have[key], value, (*path, key))
            else:
                yield [[*path, key], value]
        yield from ([[*path, key]] for key in have if key not in want)
    elif isinstance(have, list) and isinstance(want, list) and len(have) == len(want):
        for index, value in enumerate(want):
            yield from differences(have[index], value, (*path, index))
    else:
        yield [list(path), want]


def apply(body: dict[str, Any], edits: list[Edit]) -> None:
    for path, *value in edits:
        holder: Any = body
        for step in path[:-1]:
            holder = holder[step]
        if value:
            holder[path[-1]] = value[0]
        else:
            del holder[path[-1]]
