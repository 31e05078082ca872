"""What `perturb` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence

import orjson

from morphtrace_evals.cases.model import Case, Variant
from morphtrace_evals.metamorphic.variants import PARAPHRASE, Deal, Dealer
from morphtrace_evals.text.language import language_of

Deals = Sequence[tuple[Case, Deal]]


def as_json(deals: Deals) -> bytes:
    return orjson.dumps(
        [
            {
                "id": case.id,
                "operator": variant.operator,
                "tier": variant.tier,
                "text": variant.text,
            }
            | ({} if variant.chunks is None else {"chunks": variant.chunks})
            for case, deal in deals
            for variant in deal.variants
        ]
    )


def lines(deals: Deals) -> Iterator[str]:
    for case, deal in deals:
        yield _visible(case.id)
        yield f"  {'input':<17}{_visible(case.input)}"
        for variant in deal.variants:
            yield f"  {variant.operator:<16} {_visible(_change(case, variant))}"
        if deal.abstained_tiers:
            yield f"  {'abstained':<17}{', '.join(deal.abstained_tiers)}"


def summary(deals: Deals, dealer: Dealer) -> Iterator[str]:
    counts = Counter(variant.operator for _, deal in deals for variant in deal.variants)
    by_operator = ", ".join(f"{name} {count}" for name, count in counts.most_common())
    yield f"Variants: {counts.total()} ({by_operator or 'no operator applied'})."
    if bare := sum(not deal.variants for _, deal in deals):
        yield f"Cases with no variant: {bare} of {len(deals)}."
    others = sum(language_of(case.input) == "other" for case, _ in deals)
    if others and (names := dealer.unsupported("other")):
        yield f"Cases in neither English nor Chinese: {others}. Not applied: {', '.join(names)}."
    if PARAPHRASE in dealer.names:
        yield "Paraphrases need a model, so only the gate makes them."


def _change(case: Case, variant: Variant) -> str:
    if variant.chunks is None:
        return variant.text
    longer = [chunk for chunk in variant.chunks if chunk not in case.chunks]
    if longer:
        return f"{longer[0].id}: {longer[0].text}"
    return ", ".join(chunk.id for chunk in variant.chunks)


def _visible(text: str) -> str:
    """Show line breaks and terminal controls as escapes, so that each text keeps to its line."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
