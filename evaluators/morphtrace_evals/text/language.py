"""Tell English and Chinese from each other and from everything else."""

import re

from morphtrace_evals.text.words import word_set

_WORD = re.compile(r"[^\W\d_]+")
_HAN = re.compile("[\u4e00-\u9fff\u3400-\u4dbf]+")
_KANA = re.compile("[\u3041-\u30fa]")
# Links, addresses, ids and code are in no language.
_NOT_PROSE = re.compile(r"`[^`]*`|(?<![!-~])[!-~]*[/@_\d][!-~]*")
_ENGLISH = word_set("""
    about and any are at be been but by can could did does for from get got had has have hello
    help how i if is it my need not of on or our please should thanks that the there they this
    to want was we what when where which who why will with would you your""")
# Frequent words of other languages in the Latin alphabet, less those that English shares.
_FOREIGN = word_set("""
    el los las una uno del por para que como donde cuando quiero necesito puedo tengo hola gracias
    mi mis es esta este pero muy ayuda pedido tarjeta cuenta favor y en de la
    le les une des du je vous nous est pas mon ma mes avec dans sur bonjour merci ne et ai veux
    der das ein eine einen ich nicht ist und mein meine meinen bitte wie wo kann habe mit danke zu
    os uma meu minha nao quero preciso posso obrigado onde foi um
    il di che non mio mia sono voglio vorrei grazie della ho
    het een ik niet mijn van waar kan voor jag inte och att jeg ikke og
    saya tidak yang ini itu dan untuk bisa mau ke dari ang ng ako ko hindi sa
    nie jest moje jak gdzie bir ve bu benim mera meri hai nahi kya""")


def is_han(char: str) -> bool:
    return "\u4e00" <= char <= "\u9fff" or "\u3400" <= char <= "\u4dbf"


def language_of(text: str) -> str:
    """Return "en", "zh" or "other". Mixed text goes to the language with more words.

    >>> [language_of(t) for t in ("Where is it?", "我的 iPhone 坏了", "Wo ist mein Paket?")]
    ['en', 'zh', 'other']
    """
    prose = _NOT_PROSE.sub(" ", text[:2000]).lower()
    if prose.isascii():
        return _latin_language(_WORD.findall(prose))
    han = sum(map(len, _HAN.findall(prose)))
    words = _WORD.findall(_HAN.sub(" ", prose))
    latin = [word for word in words if max(word) < "\u0250" or "\u1e00" <= max(word) <= "\u1eff"]
    kana = len(_KANA.findall(prose))
    if kana * 5 > han > 0 or len(words) - len(latin) > len(latin) + han:
        return "other"
    # English names inside a Chinese sentence do not make it English; English grammar does.
    if han and (han >= len(latin) or _ENGLISH.isdisjoint(latin)):
        return "zh"
    return _latin_language(latin)


def _latin_language(words: list[str]) -> str:
    english = sum(map(_ENGLISH.__contains__, words))
    foreign = sum(map(_FOREIGN.__contains__, words)) + len(words) - sum(map(str.isascii, words))
    # One English function word outweighs the particles of a name such as "de la Cruz".
    return "other" if not words or foreign > 2 * english + len(words) // 8 else "en"
