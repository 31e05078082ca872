"""Look words up in lemminflect's lists.

Importing the library loads NumPy and two models, and parsing its lists takes a quarter of a second.
They are sorted, so they are searched where they lie.
"""

import zlib
from functools import cache, lru_cache

from morphtrace_evals.metamorphic.operators.english.lexicon import Verb
from morphtrace_evals.metamorphic.operators.packaged import SortedLines, package_file

_GZIP = 31


@cache
def _table(name: str) -> SortedLines:
    lines = zlib.decompress(package_file("lemminflect", f"resources/{name}.csv.gz"), _GZIP)
    return SortedLines(b"\n" + lines, key_of=lambda line: line.partition(b",")[0])


def _rows(name: str, word: str) -> dict[str, list[str]]:
    """Return the word's fields for each part of speech."""
    table, key = _table(name), word.encode(errors="replace")
    lines = table.lines
    at = lines.find(b"\n%b," % key, *table.around(key))
    rows = {}
    while at >= 0 and lines.startswith(b"\n%b," % key, at):
        start, at = at + 1, lines.index(b"\n", at + 1)
        _, part, *fields = lines[start:at].decode().split(",")
        rows[part] = fields
    return rows


@lru_cache(maxsize=1 << 14)
def lemmas_of(word: str) -> dict[str, str]:
    """Map each of "noun", "verb", "adj" and "adv" that a word can be to its base form."""
    return {part: fields[0].partition("/")[0] for part, fields in _rows("lemma_lu", word).items()}


@lru_cache(maxsize=1 << 12)
def verb_of(word: str) -> Verb | None:
    """Return the verb that `word` is a form of."""
    base = lemmas_of(word).get("verb")
    forms = _rows("infl_lu", base).get("verb") if base else None
    if not base or not forms:
        return None
    # Of two spellings, keep the one that was used.
    past, participle = (
        word if word in field.split("/") else field.partition("/")[0] for field in forms[:2]
    )
    return Verb(base, past, participle or past, has_passive=False)


def gerund_of(base: str) -> str:
    return _rows("infl_lu", base)["verb"][2].partition("/")[0]
