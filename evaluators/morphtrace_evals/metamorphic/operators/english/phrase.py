"""A run of tagged words, and the way back to text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of
from morphtrace_evals.metamorphic.operators.english.tagging import TOKEN, tag_of, tags_of
from morphtrace_evals.text.protected import COUNTING

# Behind a word, these show that it is the verb's subject all alone, or part of a longer name.
_AFTER_NAME = re.compile(r"r*[XVd(,]|[cf]?N|z[DN]|$")
_ABSTRACT = re.compile(r"...(?:[st]ion|ment|ness|ism|ity|ogy|ium|[ae]nce|ery|ure)$")


class Phrase:
    """Slices like a list of its words. `str` gives its text, with the spacing as it was."""

    __slots__ = ("_spaced", "tags", "words")

    def __init__(self, spaced: list[str], words: list[str], tags: str) -> None:
        self._spaced = spaced  # each token as written, behind the gap before it
        self.words = words  # in lower case
        self.tags = tags

    def __getitem__(self, span: slice) -> "Phrase":
        start, stop, _ = span.indices(len(self.tags))
        return Phrase(self._spaced[2 * start : 2 * stop], self.words[span], self.tags[span])

    def __len__(self) -> int:
        return len(self.tags)

    def __str__(self) -> str:
        return "".join(self._spaced[1:])

    @property
    def gap(self) -> str:
        """The space that stood before it."""
        return self._spaced[0]

    @property
    def first(self) -> str:
        return self.words[0] if self.words else ""

    @property
    def opens_with_clitic(self) -> bool:
        """The "'s" of "it's" cannot leave the word before it."""
        return self.first.startswith("'")

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)

    def trimmed(self) -> "Phrase":
        """Drop a comma at either end."""
        return self[self.tags.startswith(",") : len(self.tags.rstrip(","))]


Pieces = tuple[Phrase | str, ...]


@lru_cache(maxsize=16)
def phrase_of(sentence: str) -> Phrase:
    """Tag a sentence, less the capital that only marked its start."""
    spaced = [" ", *TOKEN.split(sentence)[1:-1]]
    tokens = spaced[1::2]
    if tokens and tokens[0][0].isupper() and not _is_name(tokens):
        spaced[1] = tokens[0] = tokens[0][0].lower() + tokens[0][1:]
    words = "\n".join(tokens).lower().replace("’", "'").split("\n")
    return Phrase(spaced, words, tags_of(tokens, words))


def _is_name(tokens: list[str]) -> bool:
    """Before its verb, a singular noun with no article is a name: "Bill left"."""
    first, lower = tokens[0], tokens[0].lower()
    tag, stem = tag_of(lower), re.split("[-–]", lower)[0]
    if first == "I" or not first[1:].islower():
        return first != "A"
    if tag_of(first) == "Y" or lower.endswith(("'s", "’s")):
        return lower != "may" or tokens[1:2] != ["I"]
    if stem in COUNTING:
        return False
    if tag not in "nmvzyagdeV":
        return tag == "r" and not lemmas_of(lower) and len(lower) < 8 and lower.endswith("ly")
    if lemmas_of(first) or not lemmas_of(stem):
        return True
    following = "".join(map(tag_of, tokens[1:4]))
    is_common = tag in "zy" or _ABSTRACT.search(lower)
    return following.startswith("N") or (not is_common and bool(_AFTER_NAME.match(following)))


def spelled(pieces: Iterable[Phrase | str], comma: str = ",") -> str:
    """Join pieces, each with the space that it had. A lone "," is written as `comma`."""
    text = ""
    for piece in filter(None, pieces):
        said, gap = str(piece), piece.gap if isinstance(piece, Phrase) else " "
        if said[0] == ",":
            said = gap + said if isinstance(piece, Phrase) else comma
            text = text.rstrip(" ,") + said if text else said.lstrip(" ,")
        elif text:
            # Only a mark or an ending such as "'s" may stand with no space before it.
            runs_together = not gap and said[0].isalnum() and text[-1] not in "-–—/"
            text += (" " if runs_together else gap) + said
        else:
            text = said
    return text.rstrip(" ,")
