"""The redaction rules in force in this process. `init` can add to them, but not take away."""

from collections.abc import Mapping, Sequence

from morphtrace.config import content_is_allowed
from morphtrace.redaction import Detector, Redactor


class Rules:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._patterns: dict[str, str] = {}
        self.detectors: list[Detector] = []
        self._content = True
        self._key: str | None = None
        self._redactor: Redactor | None = None

    def add(
        self,
        patterns: Mapping[str, str] | None = None,
        detectors: Sequence[Detector] = (),
        content: bool = True,
        key: str | None = None,
    ) -> Redactor:
        patterns = {**self._patterns, **(patterns or {})}
        detectors = [*self.detectors, *(new for new in detectors if new not in self.detectors)]
        content = content and self._content and content_is_allowed()
        key = key or self._key
        self._redactor = Redactor(patterns=patterns, detectors=detectors, content=content, key=key)
        self._patterns, self.detectors = patterns, detectors
        self._content, self._key = content, key
        return self._redactor

    def redactor(self) -> Redactor:
        return self._redactor or self.add()


rules = Rules()
