"""Apply rules that each rewrite one sentence."""

from collections.abc import Callable, Iterable, Iterator

from morphtrace_evals.metamorphic.operators.text import Replacement, Text

Rule = Callable[[str], Iterable[str]]


def split_ending(sentence: str) -> tuple[str, str]:
    """Part a sentence's words from its final marks."""
    body = sentence.rstrip(".!?。！？ ")
    return body, sentence[len(body) :]


def rewrites(text: Text, rules: Iterable[Rule]) -> Iterator[Replacement]:
    """Give each rule every sentence without its final mark; the mark stays at the end."""
    for start, sentence in text.sentences:
        body, _ = split_ending(sentence)
        # A sentence whose full stop is inside its last quotation has no end to add to.
        is_open = not body.endswith(('."', ".”", "。”"))
        if body and is_open and not any(mark in body for mark in ";:；：!?！？\t"):
            for rule in rules:
                yield from ((start, start + len(body), new) for new in rule(body))


def is_balanced(part: str) -> bool:
    """Tell whether a part can move without tearing a bracket apart."""
    return part.count("(") == part.count(")") and part.count("（") == part.count("）")
