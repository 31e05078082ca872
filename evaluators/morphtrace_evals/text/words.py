"""Word lists, written as plain text."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def word_map(pairs: str) -> dict[str, str]:
    """Read `key:value` pairs."""
    return {key: value for key, _, value in (pair.partition(":") for pair in pairs.split())}


def phrase_set(phrases: str) -> frozenset[str]:
    """Read phrases that commas part."""
    return frozenset(phrase.strip() for phrase in phrases.split(","))
