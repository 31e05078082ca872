"""The text that an operator is given."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random

from morphtrace_evals.metamorphic.operators.marks import is_balanced, split_ending
from morphtrace_evals.text.language import language_of
from morphtrace_evals.text.protected import protected_spans
from morphtrace_evals.text.sentences import split_sentences

Replacement = tuple[int, int, str]  # start, end, and what takes that place

_TWO_LETTERS = re.compile(r"[^\W\d_][\W\d_]*[^\W\d_]")
# The colon of a score or a time of day parts no clauses.
# A full stop that was taken for an initial's or left before a footnote may still end a sentence.
_INNER_STOP = re.compile(
    r"[!?！？\t:：](?<!\d[:：](?= ?\d))(?<!\d [:：](?= ?\d))"
    r"|\.(?:\[| (?:The|Th[iu]s|It|In|A|Of|If|For|However|He|She|They)\b)"
)
_FOOTNOTES = re.compile(r"(?<=[.。])(?:\[[^\[\]]*\])+$")
_UP_TO_SEMICOLON = re.compile(r"[^;；\s](?:[^;；]*[^;；\s])?")
_LONGEST_SENTENCE = 400  # rules about grammar are not sure of anything longer
_MOST_SENTENCES = 50


class Text(str):
    """A `str` that also knows its language and which of its parts must stay as they are."""

    def __new__(cls, text: str, terms: Sequence[str] = ()) -> "Text":
        return super().__new__(cls, text)

    def __init__(self, text: str, terms: Sequence[str] = ()) -> None:
        self.language = language_of(text)
        self.protected = protected_spans(text, terms)
        self.has_words = _TWO_LETTERS.search(text) is not None
        self._terms = terms
        self._mask = bytearray(len(text))
        for start, end in self.protected:
            self._mask[start:end] = b"\1" + b"\2" * (end - start - 1)

    def is_free(self, start: int, end: int) -> bool:
        """Tell whether `self[start:end]` may be replaced; if empty, whether text may go there."""
        if start == end:
            return self._mask[start : start + 1] != b"\2"
        return not any(self._mask[start:end])

    def is_kept_in(self, variant: str) -> bool:
        """Tell whether `variant` has the same protected parts, in any order, and no others."""
        theirs = [variant[start:end] for start, end in protected_spans(variant, self._terms)]
        return sorted(theirs) == sorted(self[start:end] for start, end in self.protected)

    def replaced(self, *replacements: Replacement) -> str:
        """Apply replacements that do not overlap."""
        parts = []
        kept_from = 0
        for start, end, new in sorted(replacements):
            parts += [self[kept_from:start], new]
            kept_from = end
        return "".join(parts) + self[kept_from:]

    def pick(self, choices: Iterable[Replacement], rng: Random) -> str | None:
        """Apply one of `choices` that keeps the protected parts, or return None."""
        remaining = list(choices)
        while remaining:
            variant = self.replaced(remaining.pop(rng.randrange(len(remaining))))
            if variant != self and self.is_kept_in(variant):
                return variant
        return None

    @cached_property
    def sentences(self) -> list[tuple[int, str]]:
        """The sentences that may be rewritten, each with its offset and no space around it."""
        return list(self._whole_sentences())

    @cached_property
    def statements(self) -> list[tuple[int, str]]:
        """The sentences less their final marks, parted at semicolons, each with its offset."""
        found = []
        for start, sentence in self.sentences:
            body, _ = split_ending(
                _FOOTNOTES.sub("", sentence) if sentence[-1] == "]" else sentence
            )
            # A sentence whose full stop is inside its last quotation has no end to add to.
            # In Chinese, a spaced stop follows an initial: G. A . 格林.
            is_cut = self.language == "zh" and sentence.endswith(" .")
            if is_cut or body.endswith(('."', ".”", "。”")) or _INNER_STOP.search(body):
                continue
            for part in _UP_TO_SEMICOLON.finditer(body):
                at, end = start + part.start(), start + part.end()
                if is_balanced(part[0]) and self.is_free(at, at) and self.is_free(end, end):
                    found.append((at, part[0]))
        return found

    def _whole_sentences(self) -> Iterator[tuple[int, str]]:
        offset = 0
        for padded in split_sentences(self)[:_MOST_SENTENCES]:
            sentence = padded.strip()
            start = offset + len(padded) - len(padded.lstrip())
            end = start + len(sentence)
            offset += len(padded)
            is_whole = self.is_free(start, start) and self.is_free(end, end)
            if is_whole and 0 < len(sentence) <= _LONGEST_SENTENCE:
                yield start, sentence
