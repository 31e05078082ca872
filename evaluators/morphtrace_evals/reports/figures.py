"""Numbers as every report writes them. What was not measured never shows as 0."""

NOT_MEASURED = "not measured"


def percent(rate: float | None) -> str:
    return NOT_MEASURED if rate is None else f"{rate:.1%}"


def points(difference: float | None) -> str:
    return NOT_MEASURED if difference is None else f"{difference * 100:+.1f} pts"


def milliseconds(duration: float | None) -> str:
    if duration is None:
        return NOT_MEASURED
    return f"{duration:.1f} ms" if abs(duration) < 100 else f"{duration:,.0f} ms"


def dollars(cost: float | None) -> str:
    if cost is None:
        return NOT_MEASURED
    size = abs(cost)
    return f"{'-' if cost < 0 else ''}${size:,.{2 if size >= 1 or size == 0 else 6}f}"


def count(number: float | None) -> str:
    return NOT_MEASURED if number is None else f"{number:,.0f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
