"""Slips of the finger and of the ear."""

import re
from functools import lru_cache
from random import Random

from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    DETERMINERS,
    FUNCTION_WORDS,
    SUBJECTS,
    is_common,
)
from morphtrace_evals.metamorphic.operators.slips import with_slips
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.words import word_map, word_set

_WORD = re.compile(r"(?<![^\W_])(?<!['’])[A-Za-z]+(?:['’][a-z]+)?(?![^\W_])")
_NEIGHBOURS = word_map("""
    q:wa w:qeas e:wrsd r:etdf t:ryfg y:tugh u:yihj i:uojk o:ipkl p:ol a:qwsz s:adwezx d:sferxc
    f:dgrtcv g:fhtyvb h:gjyubn j:hkuinm k:jliom l:kop z:asx x:zcsd c:xvdf v:cbfg b:vngh n:bmhj
    m:njk""")
# The letters that follow each letter in ordinary words. A typo has to make some other pair, so
# that it is never a real word: "card" may become "catd", but not "cart" or "cord".
_FOLLOWERS = word_map("""
    a:abcdefghijklmnopqrstuvwxyz b:abeijlorstuy c:acehikloqrstuy d:adegilmnorsuvwy
    e:abcdefghijklmnopqrstuvwxyz f:aefilorstuy g:aeghilmnorsuy h:aeilmnorstuy
    i:abcdefgklmnopqrstuvxz j:aeiou k:aeilnosuy l:abcdefgiklmnoprstuvwy m:abeimnopsuy
    n:acdefghijklmnoqstuvxyz o:abcdefghijklmnopqrstuvwxyz p:aehiloprstuy q:u
    r:abcdefghiklmnoprstuvwy s:acehiklmnopqstuwy t:acehilmnorstuwyz u:abcdefgiklmnoprstxyz
    v:aeiouy w:adehiklnorsy x:acehiptuy y:abcdeilmnoprstw z:aeiloyz""")
# What follows these is a name, or a word that is itself the subject: its spelling is the point.
_SPELLING_MATTERS = re.compile(
    r"\b(?:called|named|call me|name (?:is|to|as)|(?:password|username|code) (?:is|to)|mrs?|ms|dr"
    r"|spell(?:ing)?|define|(?:definition|meaning) of|the (?:word|term)|say|translate)\b[^.?!,]*"
    r"|\bwhat does [^.?!,]{1,40} mean\b"
)
_SPELT = re.compile(r"[^\s.?!,]{1,40} (?:is )?spell(?:ed|t)\b")
_BEFORE_COMMON_WORD = DETERMINERS | SUBJECTS | word_set("please")
# One way only, and never to a number, a negation or a word that would fit the sentence as well.
_HOMOPHONES = word_map("""
    there:their their:there they're:their your:you're you're:your it's:its its:it's to:too too:to
    whose:who's who's:whose than:then then:than here:hear hear:here new:knew knew:new
    buy:bye by:buy would:wood which:witch where:wear whether:weather weather:whether right:rite
    write:wright wait:weight way:weigh break:brake paid:payed lose:loose through:threw been:bin
    some:sum made:maid see:sea be:bee meet:meat piece:peace whole:hole allowed:aloud cash:cache
    sale:sail mail:male road:rode route:root plane:plain flight:flite need:knead please:pleas
    find:fined time:thyme great:grate affect:effect passed:past due:dew sent:scent site:sight
    seems:seams seen:scene real:reel high:hi pair:pear principal:principle steal:steel fare:fair
    check:chek phone:fone receive:recieve received:recieved does:duz what:wat
    address:adress account:acount balance:balence transfer:transfur service:servise
    cancel:cansel money:munny because:becuz business:bizness""")


def typo(text: Text, rng: Random) -> str | None:
    """Hit the key next to one letter, inside a word that carries meaning if there is one."""
    has_capitals = not text.islower()
    starts = {start for start, _ in text.sentences}
    content, other = [], []
    previous = ""
    for found in _editable_words(text):
        word = found[0].lower()
        if len(word) > 3 and word.isalpha():
            if word in FUNCTION_WORDS or word in AUXILIARIES:
                other.append(found)
            elif found[0].islower():
                # Where nothing has a capital, a name looks like any other word.
                if has_capitals or previous in _BEFORE_COMMON_WORD or is_common(word):
                    content.append(found)
            elif (found.start() in starts or found[0].isupper()) and is_common(word):
                content.append(found)
        previous = word
    return with_slips(text, content, _typos, rng) or with_slips(text, other, _typos, rng)


def homophone(text: Text, rng: Random) -> str | None:
    """Spell a word the way it sounds."""
    words = [found for found in _editable_words(text) if found[0].lower() in _HOMOPHONES]
    starts = {start for start, _ in text.sentences}
    words = [found for found in words if not found[0].istitle() or found.start() in starts]
    return with_slips(text, words, _sound_alike, rng)


def _editable_words(text: Text) -> list[re.Match[str]]:
    words = list(_WORD.finditer(text, 0, 20_000))
    if text.protected:
        words = [word for word in words if text.is_free(*word.span())]
    lowered = text[:20_000].lower()
    spelt = _SPELT.finditer(lowered) if " spel" in lowered else ()
    for exact in (*_SPELLING_MATTERS.finditer(lowered), *spelt):
        words = [word for word in words if not exact.start() <= word.start() < exact.end()]
    return words


def _typos(found: re.Match[str]) -> list[Replacement]:
    start, word = found.start(), found[0]
    return [
        (start + at, start + at + 1, key.upper() if word[at].isupper() else key)
        for at, key in _wrong_keys(word.lower())
    ]


@lru_cache(maxsize=4096)
def _wrong_keys(word: str) -> list[tuple[int, str]]:
    # The first letter is kept, and so is a prefix that negates: "unpaid", "invalid", "disabled".
    first = 3 if word.startswith(("un", "in", "im", "dis", "non")) else 1
    return [
        (at, key)
        for at in range(first, min(len(word), 30))
        for key in _NEIGHBOURS[word[at]]
        if key not in _FOLLOWERS[word[at - 1]] or word[at + 1 : at + 2] not in _FOLLOWERS[key]
    ]


def _sound_alike(found: re.Match[str]) -> list[Replacement]:
    word = found[0]
    new = _HOMOPHONES[word.lower()]
    if word[0].isupper():
        new = new.upper() if word.isupper() else new.capitalize()
    return [(*found.span(), new)]
