"""Times as people write them in a filter."""

import re
from datetime import datetime, timedelta, timezone

from morphtrace.errors import MorphtraceError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_time(text: str) -> datetime:
    """Read a time ago, such as `7d`, or an ISO date or time, in UTC unless it has a zone."""
    given = text.strip()
    try:
        if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", given.lower()):
            return datetime.now(timezone.utc) - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
        moment = datetime.fromisoformat(given.upper().replace("Z", "+00:00"))
    except (ValueError, OverflowError):
        raise MorphtraceError(
            f"{text!r} is not a time. Write 30m, 12h, 7d, 2w, 2027-01-31 or 2027-01-31T09:00+08:00."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
