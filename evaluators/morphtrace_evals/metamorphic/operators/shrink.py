"""The smaller edits that a variant is made of."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from morphtrace_evals.cases.model import Case, Variant
from morphtrace_evals.metamorphic.operators.chunks import Chunks, places_with_text
from morphtrace_evals.metamorphic.operators.remarks import LEAD_INS, REMARKS
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.sentences import split_sentences

_TOKEN = re.compile(r"[A-Za-z]+(?:['’][A-Za-z]+)*|.", re.DOTALL)
_MOST_TOKENS = 5000  # comparing longer texts takes quadratic time


def smaller_variants(case: Case, variant: Variant) -> list[Variant]:
    """Return parts of the variant's edit, smallest first; none if it cannot be divided.

    Half a reordering or a change of voice is not a sentence, so syntactic edits stay whole.
    """
    if variant.chunks is not None:
        contexts = _smaller_contexts(case.chunks, variant.chunks)
        return [replace(variant, chunks=chunks) for chunks in contexts]
    if variant.tier == "character":
        texts = _fewer_slips(Text(case.input), variant.text)
    elif variant.tier == "distractor":
        texts = _shorter_remarks(case.input, variant.text)
    else:
        return []
    return [replace(variant, text=text) for text in dict.fromkeys(texts)]


def _fewer_slips(original: Text, changed: str) -> Iterator[str]:
    slips = _slips(original, changed)
    if len(slips) < 2:
        return
    half = len(slips) // 2
    subsets = [[slip] for slip in slips] if len(slips) <= 6 else []
    subsets += [slips[:half], slips[half:]]
    if len(slips) <= 6:
        subsets += [[other for other in slips if other != slip] for slip in slips]
    for subset in subsets:
        if original.is_kept_in(text := original.replaced(*subset)):
            yield text


def _slips(original: str, changed: str) -> list[Replacement]:
    """Compare word by word, so that one mistyped word is never taken for two edits."""
    old, new = _TOKEN.findall(original), _TOKEN.findall(changed)
    offsets = [0]
    for token in old:
        offsets.append(offsets[-1] + len(token))
    if len(old) == len(new):
        return [
            (offsets[at], offsets[at + 1], new[at]) for at in range(len(old)) if old[at] != new[at]
        ]
    if len(old) > _MOST_TOKENS:
        return []
    return [
        (offsets[start], offsets[end], "".join(new[new_start:new_end]))
        for kind, start, end, new_start, new_end in SequenceMatcher(
            None, old, new, False
        ).get_opcodes()
        if kind != "equal"
    ]


def _shorter_remarks(original: str, changed: str) -> Iterator[str]:
    if not changed.startswith(original):
        return
    added = changed[len(original) :]
    for language, lead_ins in LEAD_INS.items():
        for lead_in in lead_ins:
            separator, _, rest = added.partition(lead_in)
            remark = rest[:1].upper() + rest[1:]
            if remark in REMARKS[language]:
                yield original + separator + remark


def _smaller_contexts(original: Chunks, changed: Chunks) -> Iterator[Chunks]:
    if len(original) != len(changed):
        return
    moved = [at for at in places_with_text(original) if original[at].text != changed[at].text]
    if len(moved) == 1:
        yield from _shorter_passages(original, changed, moved[0])
    elif len(moved) > 2:
        swaps = {
            tuple(sorted((at, original.index(changed[at]))))
            for at in moved
            if changed[at] in original
        }
        for first, second in sorted(swaps):
            swapped = list(original)
            swapped[first], swapped[second] = original[second], original[first]
            yield tuple(swapped)


def _shorter_passages(original: Chunks, changed: Chunks, at: int) -> Iterator[Chunks]:
    kept, longer = original[at].text or "", changed[at].text or ""
    added = split_sentences(longer[len(kept) :])
    if longer.startswith(kept) and len(added) > 1:
        shorter = replace(changed[at], text=kept + added[0].rstrip())
        yield (*changed[:at], shorter, *changed[at + 1 :])
