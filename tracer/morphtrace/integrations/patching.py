"""Replacing methods in a way that can be undone."""

import functools
from collections.abc import Callable
from typing import Any

Method = Callable[..., Any]

# (class or module, name) -> (what it held itself, our wrapper)
_patches: dict[tuple[object, str], tuple[Any, Method]] = {}


def wrap(owner: object, name: str, around: Callable[[Method], Method]) -> None:
    """Replace a method with `around(method)`. A method that this version lacks is skipped."""
    if (owner, name) in _patches or not hasattr(owner, name):
        return
    original = getattr(owner, name)
    wrapper = functools.wraps(original)(around(original))
    _patches[owner, name] = (vars(owner).get(name), wrapper)
    setattr(owner, name, wrapper)


def undo() -> None:
    for (owner, name), (original, wrapper) in list(_patches.items()):
        # Under another library's later wrapper ours has to stay. It does nothing without `init`.
        if vars(owner).get(name) is wrapper:
            del _patches[owner, name]
            if original is None:
                delattr(owner, name)
            else:
                setattr(owner, name, original)
