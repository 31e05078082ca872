"""Give each word one letter for the part that it can play, so that grammar is a pattern of letters.

Nouns       N name or quotation   n singular   y plural   Y date   9 number   a adjective
Pronouns    I subject   o object   i either, or "there"   Q stands alone or before a noun: "some"
Verbs       X finite auxiliary   V other finite verb   b be, been, being   w infinitive
            e participle   g -ing form
Unsure      d past or participle   z plural or verb   m singular or verb   v verb, seldom a noun
Small       D determiner or possessive   r adverb   p preposition   B by   f of   t to
Joints      c and, or   C but, so   S if, because   s after, since   W which, where   T that
Marks       , comma   ( aside in brackets   - any other
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from morphtrace_evals.metamorphic.operators.english.dictionary import lemmas_of, verb_of
from morphtrace_evals.metamorphic.operators.english.lexicon import (
    ADVERBS,
    AUXILIARIES,
    BY_BASE,
    DETERMINERS,
    PREPOSITIONS,
    QUESTION_WORDS,
    SUBORDINATORS,
)
from morphtrace_evals.text.protected import COUNTING
from morphtrace_evals.text.words import word_set

_MONTH = "(?:(?:Jan|Febr)uary|March|April|May|June|July|August|October|(?:Septem|Novem|Decem)ber)"
_CLITIC = r"['’](?:s|m|re|ve|d|ll)\b"
_JOINED = {
    "S": "even though|even if|even when|as soon as|as long as|so that|as if|only if|only when"
    "|mainly because|mostly because|partly because|largely because|primarily because",
    "s": "shortly after|shortly before|soon after",
    "p": "because of|due to|owing to|according to|instead of|such as|as well as|prior to"
    "|rather than|along with|together with|as a result of|as part of|as of|out of|thanks to",
    "t": "in order to",
    "r": "no longer|at least|as well|more than|less than",
}
# Spelt out with its capital, each fails on its first letter; ignoring case is much slower.
_LONGER = "|".join(
    f"{words}|{words.capitalize()}" for each in _JOINED.values() for words in each.split("|")
)
TOKEN = re.compile(
    rf"((?=\S)(?:(?:{_LONGER})\b|[a-z]+(?![^ ,])"
    rf"|(?=[\dA-S])(?:(?:\d\d? {_MONTH}|{_MONTH}(?: \d\d?)?)(?:(?: ?,)? \d{{4}})?)\b"
    rf"|(?i:i|you|s?he|it|we|they|there|that|what)(?={_CLITIC})"
    r"|[\w$£€°+]+(?:[-–'’./&:°]\w+|,\d{3}\b| : \d+)*(?:[%.°+]|(?<=s)['’](?!'))?"
    rf"|{_CLITIC}"
    r"""|\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|"[^"]*"|“[^“”]*”|``(?:[^`']|'(?!'))*''|\S))"""
)
_CLOSED = {
    word: tag
    for tag, words in (
        ("r", ADVERBS | word_set("not never only even first sometimes almost perhaps thereafter")),
        ("r", word_set("nevertheless meanwhile moreover furthermore indeed hence otherwise")),
        ("r", word_set("today yesterday tomorrow afterwards twice earlier rather quite")),
        ("p", PREPOSITIONS | word_set("following including unlike than amongst alongside")),
        ("D", DETERMINERS | word_set("every no another")),
        ("Q", word_set("this these those some many most all both each either neither several")),
        ("Q", word_set("few any such much more less none")),
        ("9", COUNTING - {"first"}),
        ("I", word_set("i he she we they")),
        ("i", word_set("it you there someone somebody everyone nobody something nothing")),
        ("o", word_set("me him us them itself himself herself themselves myself yours")),
        ("X", AUXILIARIES | word_set("'m 're 've 'd 'll cant dont doesnt didnt isnt wont")),
        ("b", word_set("be been being")),
        ("W", QUESTION_WORDS | word_set("whether whatever whereby")),
        ("S", SUBORDINATORS | {"whilst"}),
        ("s", word_set("after before since until as once")),
        ("c", word_set("and or nor &")),
        ("C", word_set("but yet so")),
        ("y", word_set("people police others")),
        ("n", word_set("hundred speed bed seed feed thing king morning evening spring news")),
        ("n", word_set("time family assembly supply ground wound bit series species")),
        ("v", word_set("need exceed proceed succeed bring sing apply reply rely")),
        # As participles these describe no noun, and in this form the others are hardly nouns.
        ("V", word_set("arrived died lived emerged occurred happened remained appeared stayed")),
        ("V", word_set("existed consisted belonged seemed resulted tended lasted meant")),
        ("V", word_set("runs lives lies remains means shows takes makes holds gives uses needs")),
        ("V", word_set("looks says keeps gets goes leads serves starts works wants stands comes")),
        ("V", word_set("fails covers rests passes produces reaches helps finds pays sits tries")),
        ("d", word_set("put cut hit beat read split let")),
        *((tag, words.split("|")) for tag, words in _JOINED.items()),
        ("Y", word_set("century centuries")),
        ("T", ["that"]),
        ("B", ["by"]),
        ("f", ["of"]),
        ("t", ["to"]),
        ("'", ["'s"]),
        (",", [","]),
    )
    for word in words
}
_DATE = re.compile(rf"(?:\d\d? )?{_MONTH}\b|(?:mid-)?(?:1\d|20)\d\d(?:s|[-–]\d+)?$")
_ADVERB = re.compile("(?:al|ed|ous|ive|t|ing)ly$")
_LONGEST_TITLE = 8  # words; a longer quotation is speech
# In turn, each says what an unsure letter is where the rest of the pattern stands before it.
_IN_CONTEXT = [
    (re.compile(pattern), tag)
    for pattern, tag in (
        (r"(?<=[IiT])'|(?<=W)'", "X"),
        (r"[mv](?=[P'])", "n"),
        (r"[P']", "D"),
        (r"(?<=D)r(?![radeg])", "a"),
        (r"(?<=[Xt])X|(?<=[Xt]r)X|(?<=X[Ii])X|(?<=X[Ii]r)X", "b"),
        (r"(?<=[Xb])[dV]|(?<=[Xb]r)[dV]|(?<=[Xb]rr)[dV]|(?<=X[Ii])d", "e"),
        (r"(?<=[tX])(?:[vd]|m(?=[DoiQ]))|(?<=[tX]r)v|(?<=Xrr)v", "w"),
        (r"(?<=X[Ii])[vm]|(?<=X[Ii]r)[vm]", "w"),
        (r"(?<=I)[dvmz]|(?<=Ir)[dvmz]|(?<=Irr)[dvmz]", "V"),
        (r"(?<=[DpfB])[deg](?=[nmvzyNa])(?<![pfB]g)|(?<=Dr)[de]", "a"),
        (r"(?:(?<=a)|(?<=[^f]9))[de](?=[nmvzy])", "a"),
        (r"(?<=[DapfB])[mvdVg](?<![pfB]g)(?<!a[dV])", "n"),
        (r"(?<=[DapfBt9ew])z", "y"),
        (r"(?<=[nmN])z(?=T[DNIiQ])", "V"),
        (r"(SD[anmvN]*[nmvN])z(?=$|,[DIiWXr]|r|[pt][^XV]*$)", r"\1V"),  # "if the app crashes"
        (r"(?<=[NnmyzIi])Q(?=r[dV])", "r"),
        (r"(?<=[nma])V(?=r*X)", "y"),
        (r"(?<=[an]c)g(?=[nmv])", "a"),
        (r"(?<=[pfBt])T|T(?=f)|^T", "Q"),
    )
]


def tags_of(tokens: Sequence[str], words: Sequence[str]) -> str:
    """`words` are the tokens in lower case."""
    tags = "".join(map(tag_of, tokens))
    if "C" in tags:
        tags = "".join(
            # As in "so many" and "not yet".
            "r" if tag == "C" and words[at] != "but" and not _joins(tags, at) else tag
            for at, tag in enumerate(tags)
        )
    return _settled(tags)


def _joins(tags: str, at: int) -> bool:
    return tags[at - 1 : at] == "," or (tags[at + 1 : at + 2] in "IiD" and at + 1 < len(tags))


@lru_cache(maxsize=512)
def _settled(tags: str) -> str:
    for pattern, tag in _IN_CONTEXT:
        tags = pattern.sub(tag, tags)
    return tags


@lru_cache(maxsize=1 << 14)
def tag_of(token: str) -> str:
    word = token.replace("’", "'")
    if word in _CLOSED:
        return _CLOSED[word]
    if word[0] in "([" and len(word) > 1:
        return "("
    if word[0] in '"“`' and len(word) > 1:
        return "N" if word.count(" ") < _LONGEST_TITLE else "-"
    if not (word[0].isalnum() or word[0] in "$£€°+"):
        return "-"
    if word.endswith(("'s", "s'")):
        return "P"
    if _DATE.match(word):
        return "Y"
    if not word.islower() and word[0].isalpha():
        return "I" if word == "I" else "N"
    if not word[0].isalpha():
        return "9"
    return "X" if word.endswith("n't") else _open_tag(word)


def _open_tag(word: str) -> str:
    lemmas = lemmas_of(word)
    base = lemmas.get("verb")
    if base and base != word:
        if word.endswith("ing"):
            return "g"
        if word.endswith("s"):
            return "z" if "noun" in lemmas else "V"
        verb = None if word.endswith("ed") else verb_of(word)
        if verb is None or verb.past == verb.participle:
            return "d"
        return "V" if word == verb.past else "e"
    if word.endswith("ly") and "noun" not in lemmas and ("adv" in lemmas or _ADVERB.search(word)):
        return "r"
    if base:
        return "v" if word in BY_BASE or len(lemmas) == 1 else "m" if "noun" in lemmas else "a"
    if "noun" in lemmas:
        return "n" if lemmas["noun"] == word else "y"
    if lemmas or "-" in word:
        return "a"
    if word.endswith(("ed", "ing")):
        return "d" if word[-1] == "d" else "g"
    return "y" if word.endswith("s") and not word.endswith(("ss", "us", "is")) else "n"
