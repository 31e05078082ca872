"""Other words for the same thing, and the way people say it in a chat window."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.english.lexicon import (
    AUXILIARIES,
    BY_BASE,
    FUNCTION_WORDS,
)
from morphtrace_evals.metamorphic.operators.phrases import PhraseTable
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.questions import is_question

_SYNONYMS = PhraseTable(r"""
    how do i > how can I | how would I @ ^ _ (?!look|sound|seem|say|know)
    how can i > how do I | what's the way to @ ^ _ (?!be |not |still )(?!.*\b(?:or|and) )
    where can i > where do I @ ^ _ (?:find|get|see|check|buy)\b
    can you > could you | would you be able to @ ^ _ help|tell|give|show|check|find|explain
    could you > can you | would you @ ^ _ (?!have|be )
    can i > am I able to | is it possible for me to @ ^ _ (?!please|have|ask|get|be )
    is it possible to > is there a way to
    is there a way to > is it possible to
    is there any way to > is it at all possible to
    i want to > I would like to | I'd like to @ ^|[,.] _
    i would like to > I want to @ ^|[,.] _
    i'd like to > I want to @ ^|[,.] _
    i need to > I have to @ ^|do|, _ (?!know|see|find|hear)
    i have to > I need to @ ^|do|, _ (?!say|admit)
    i need help > I need assistance | I need a hand @ _ with|\w+ing\b|[.!]?$
    i think > I believe @ ^|,|and|but _ (?:i|my|it|the|there|someone|that)\b
    i believe > I think @ ^|,|and|but _ (?:i|my|it|the|there|someone|that)\b
    tell me > let me know @ ^|you|please _ (?:if|whether|what|when|where|how|why|which)\b
    let me know > tell me @ _ (?:if|whether|what|when|where|how|why|which)\b
    please > kindly @ ^ _ (?!help[.!]?$)\w
    what kind of > what type of | what sort of
    what type of > what kind of | what sort of
    what kinds of > what types of | what sorts of
    what types of > what kinds of | what sorts of
    how long does it take > how much time does it take
    how long will it take > how much time will it take
    how often > how frequently
    what year > which year
    which year > what year
    right now > at the moment @ (?:is|are|am|'s|'m)\b.* _ [?.]?$
    currently > presently
    at the moment > right now @ _ [?.,]|$
    right away > immediately | straight away
    immediately > right away @ _ [?.!]|$
    as soon as possible > as quickly as possible
    quickly > rapidly @ (?:grew|spread|rose|expanded) _
    usually > normally | typically
    normally > usually @ \b(?:it|i|they) _
    typically > usually | normally
    often > frequently @ (?<!how)(?<!every so) _
    frequently > often @ _ (?!asked)
    mostly > mainly
    mainly > mostly | primarily
    primarily > mainly
    approximately > roughly
    almost > nearly
    nearly > almost @ (?<!not) _
    perhaps > maybe
    maybe > perhaps
    probably > most likely @ (?<!most) _
    actually > in fact @ \b(?:is|was|are|were) _
    accidentally > inadvertently
    by mistake > by accident
    by accident > by mistake
    completely > totally | entirely
    totally > completely
    originally > initially
    initially > at first @ ^ _
    eventually > ultimately
    subsequently > later
    previously > formerly @ _ known|called
    however > nevertheless @ ^ _ ,
    therefore > thus
    although > even though | though
    even though > although
    in addition > additionally @ ^ _ ,
    additionally > in addition @ ^ _ ,
    for example > for instance
    for instance > for example
    in order to > so as to
    prior to > before
    because of > due to @ (?<!just) _ (?:the|a|an|its|their|his)\b
    due to > because of @ _ (?:the|a|an|its|their|his)\b
    instead of > in place of @ _ (?:the|a|an|my)\b
    as well > too @ _ [.?!]|$
    a lot of > lots of @ (?<!quite)(?<!such)(?<!what) _
    lots of > a lot of @ (?<!and) _
    someone > somebody
    somebody > someone
    anyone > anybody
    located in > situated in @ \b(?:is|are)|, _
    situated in > located in
    is located > is situated @ _ (?:on|at|near|about|approximately|\d)
    also known as > also called
    such as > like @ , _
    many > numerous @ ^|\b(?:has|have|had|in|with|and) _ \w+s\b
    several > a number of @ ^|\b(?:has|have|had|in|with|and|for|by) _ \w+s\b
    later > subsequently @ \b(?:was|were|he|she|it|they|and) _ \w+ed\b
    began > started
    started > began @ _ \w+ing\b|to\b
    but > yet @ , _ (?!also|rather|not|no|only|instead|if|when|for)\w
    while > whilst @ ^|, _ (?:the|it|he|she|they)\b
    among > amongst
    near > close to @ \b(?:is|located|lies|born|,) _ \w
    about > around @ \b(?:is|of|was|were|to|for|located) _ \d
    around > about @ \b(?:is|of|was|were|to|for|located) _ \d
    consists of > is made up of
    is known for > is noted for
    served as > acted as
    is part of > forms part of
    is a part of > forms part of
    as well as > and also @ , _
    during > in the course of @ _ (?:the|his|her|their) (?:war|career|reign|season|year)
    after > following @ _ (?:the|his|her) (?:war|death|election|retirement)\b
    was founded > was established
    was established in > was founded in @ _ \d
    moved to > relocated to @ \b(?:he|she|they|family|and) _ (?!the|a )
    returned to > went back to @ \b(?:he|she|they) _
    is known as > is referred to as @ _ (?!well)
    also called > also known as @ , _ (?!for|on|upon|in|to|up|off)\w
    is named after > is named for
    was named after > was named for
    took place > occurred
    occurred > took place @ _ (?:in|on|at|during)\b
    took part in > participated in
    participated in > took part in
    was composed of > was made up of
    is composed of > is made up of
    together with > along with @ ,|^ _
    along with > together with @ ,|^ _
    is regarded as > is seen as
    largely > mostly
    formerly > previously
    a variety of > a range of
    numerous > many @ ^|\b(?:in|with|by|for|and|has|had) _
    as a result > consequently @ ^ _ ,
    find out > learn @ _ (?:more|about|how)\b
    figure out > work out
    thank you > thanks @ ^ _ for|so much|[.!,]|$
    thanks > thank you @ ^ _ for|so much|[.!,]|$
""")
_SPOKEN = PhraseTable(r"""
    what is > what's @ ^ _ (?!it\b)\w
    where is > where's @ ^ _ (?!it\b)\w
    who is > who's @ ^ _ (?!it\b)\w
    how is > how's @ ^ _ (?!it\b)\w
    when is > when's @ ^ _ (?!it\b)\w
    there is > there's @ ^|,|but|and|think _ (?:an?|no|some\w*)\b
    it is > it's @ ^|,|but|and|think|because _ \w
    that is > that's @ ^ _ \w
    i am > I'm @ ^|,|but|and|think|because|if|when _ \w
    i have > I've @ _ (?:been|got|already|just|tried|lost|made|forgotten|never)\b
    i have > I've got @ ^|, _ (?:an?|some) (?:question|problem|issue|charge|payment|card)
    i will > I'll @ _ \w
    i would > I'd @ _ (?:like|love|rather|prefer)\b
    want to > wanna @ \b(?:i|we|you|just|don't) _ \w
    need to > gotta @ ^i|, i _ \w
    have to > gotta @ ^i|, i _ \w
    going to > gonna @ _ (?:be|get|take|have|need|go|do|cost|arrive|rain|happen|make)\b
    trying to > tryna @ \b(?:i'm|am) _ \w
    give me > gimme @ ^|you|please _ \w
    let me know > lemme know
    kind of > kinda @ what _ \w
    can you > can u | can ya @ _ \w
    could you > could u @ _ \w
    do you > do u @ _ \w
    are you > are u @ _ \w
    your > ur @ _ \w
    please > pls | plz @ (?<!to) _
    because > cuz | coz @ \b(?:i|my|me|you)\b.* _ (?!of)\w
    thank you > thx @ ^ _ for|so much|[.!,]|$
    thanks > thx @ ^ _ for|so much|[.!,]|$
    information > info @ \b(?:the|some|more|my|any|me|need) _ (?!technology|theory|age)
    do you know > d'you know @ ^ _
    a lot of > a ton of @ (?<!quite) _
    probably > prob @ _ \w
    something > somethin
    until > till
    through > thru @ \b(?:i|my|me|you)\b.* _
    okay > ok
""")
_OPENERS = ("so ", "ok so ", "um, ", "hey, ")
_PERSONAL = re.compile(r"\b(?:i|me|my|we|our|you|your)\b", re.IGNORECASE)


def synonym(text: Text, rng: Random) -> str | None:
    """Replace an adverb or a set phrase with one that means the same."""
    return text.pick(_whole_words(text, _SYNONYMS), rng)


def colloquial(text: Text, rng: Random) -> str | None:
    """Use a spoken form; if there is none, open a request or a question as people do aloud."""
    return text.pick(_whole_words(text, _SPOKEN), rng) or text.pick(_spoken_openings(text), rng)


def _whole_words(text: Text, table: PhraseTable) -> Iterator[Replacement]:
    starts = {start for start, _ in text.sentences}
    for start, end, new in table.replacements(text):
        old, edges = text[start:end], text[start - 1 : start] + text[end : end + 1]
        is_name = old[0].isupper() and start not in starts and old[:2] not in ("I ", "I'", "I’")
        changes_article = text[max(0, start - 4) : start].endswith((" a ", " an "))
        if is_name or changes_article or any(char.isalnum() or char in "'’-" for char in edges):
            continue
        if text.islower():
            new = new.lower()
        elif old[0].isupper():
            new = new.upper() if old.isupper() else new[0].upper() + new[1:]
        yield start, end, new


def _spoken_openings(text: Text) -> Iterator[Replacement]:
    for start, sentence in text.sentences[:1]:
        word = sentence.partition(" ")[0]
        plain = re.split("['’]", word.lower())[0]
        is_request = plain in BY_BASE and (word.islower() or _PERSONAL.search(sentence))
        is_spoken = is_request or is_question(sentence) or _PERSONAL.match(sentence)
        is_known = is_request or plain in FUNCTION_WORDS or plain in AUXILIARIES
        if is_spoken and is_known and " " in sentence and plain not in ("so", "and", "but"):
            for opener in _OPENERS:
                new = opener + (word if plain == "i" else word.lower())
                yield (
                    start,
                    start + len(word),
                    new[0].upper() + new[1:] if word[0].isupper() else new,
                )
