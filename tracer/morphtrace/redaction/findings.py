"""What a search for personal data returns."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol


class Finding(NamedTuple):
    """`text[start:end]` is personal data of one kind, such as "EMAIL"."""

    start: int
    end: int
    kind: str


class Detector(Protocol):
    """A user's own search, such as a name recogniser. It is given decoded text, never JSON."""

    def __call__(self, text: str, /) -> Iterable[tuple[int, int, str]]: ...


def without_overlaps(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings, and join those that overlap under the kind of the first and longest."""
    joined: list[Finding] = []
    for finding in sorted(findings, key=lambda found: (found.start, -found.end)):
        if not joined or finding.start >= joined[-1].end:
            joined.append(finding)
        elif finding.end > joined[-1].end:
            joined[-1] = joined[-1]._replace(end=finding.end)
    return joined
