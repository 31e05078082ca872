"""Operators on the retrieved context of a traced call. They leave the user's words alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from morphtrace.records import Chunk
from morphtrace_evals.metamorphic.operators.distractor import unrelated
from morphtrace_evals.metamorphic.operators.remarks import PASSAGES
from morphtrace_evals.text.language import language_of

Chunks = tuple[Chunk, ...]


def places_with_text(chunks: Sequence[Chunk]) -> list[int]:
    return [place for place, chunk in enumerate(chunks) if chunk.text]


def chunk_order(question: str, chunks: Chunks, rng: Random) -> Chunks | None:
    """Put the same passages in another order."""
    places = places_with_text(chunks)
    if len({chunks[place].text for place in places}) < 2:
        return None
    moved = [chunks[place] for place in places]
    rng.shuffle(moved)
    if all(chunk.text == chunks[place].text for place, chunk in zip(places, moved, strict=True)):
        moved = moved[1:] + moved[:1]
    by_place = dict(zip(places, moved, strict=True))
    return tuple(by_place.get(place, chunk) for place, chunk in enumerate(chunks))


def chunk_distractor(question: str, chunks: Chunks, rng: Random) -> Chunks | None:
    """Add an irrelevant passage after one chunk's text, so that ids and numbering stay valid."""
    languages = {place: language_of(chunks[place].text or "") for place in places_with_text(chunks)}
    places = [place for place, language in languages.items() if language in PASSAGES]
    if not places:
        return None
    place = rng.choice(places)
    passage = unrelated(PASSAGES[languages[place]], question, rng)
    longer = replace(chunks[place], text=f"{chunks[place].text} {passage}")
    return (*chunks[:place], longer, *chunks[place + 1 :])


CHUNK_OPERATORS: dict[str, Callable[[str, Chunks, Random], Chunks | None]] = {
    "chunk_order": chunk_order,
    "chunk_distractor": chunk_distractor,
}
