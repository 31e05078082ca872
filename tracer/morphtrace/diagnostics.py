"""The tracer's own troubles are counted and logged, never raised into the app."""

import functools
import logging
import time
import traceback
from collections import Counter
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_QUIET_SECONDS = 60
_logger = logging.getLogger("morphtrace")
_last_logged: dict[str, float] = {}
_dropped: Counter[str] = Counter()


def warn(message: str, *values: object, topic: str = "") -> None:
    """Log a warning, at most once a minute for each message and topic."""
    now = time.monotonic()
    if now - _last_logged.get(message + topic, -_QUIET_SECONDS) >= _QUIET_SECONDS:
        _last_logged[message + topic] = now
        _logger.warning(message, *values)


def drop(spans: int, reason: str) -> None:
    _dropped[reason] += spans
    warn("morphtrace has dropped %d spans: %s", _dropped[reason], reason, topic=reason)


def dropped() -> dict[str, int]:
    """How many spans this process has dropped, by reason."""
    return dict(_dropped)


def reset() -> None:
    _last_logged.clear()
    _dropped.clear()


def fault(error: Exception) -> None:
    # The error's own text may quote a prompt, so only its type and place are logged.
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    place = f"{type(error).__name__} at {frame.f_code.co_filename}:{line}"
    warn("morphtrace could not record something: %s", place, topic=place)


def guarded(function: Callable[P, R]) -> Callable[P, R | None]:
    """Make a function log its faults and return None in place of raising."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            fault(error)
            return None

    return wrapper
