"""Greetings, thanks and good wishes, which two answers may word as they like."""

import re

from morphtrace_evals.text.sentences import split_sentences

_PHRASE = re.compile(
    r"\b(?:no (?:problem|worries)|not a problem|(?:don['’]t|do not|no need to) worry"
    r"|(?:please )?(?:don['’]t|do not) hesitate|feel free|good news|of course|sure(?=[,.!])"
    r"|thanks?(?: you)?(?: (?:so much|for [a-z ]{1,30}))?(?=[,.!])"
    r"|(?:i['’]m |we['’]re |i am |we are )?(?:sorry|apologies)"
    r"(?: (?:for|about) [a-z ]{1,25})?(?=[,.!])"
    r"|(?:please )?let (?:us|me) know if [a-z ]{1,40}|hello|hi(?= there|[,.!]))\b[,.!]?"
    r"|(?:没问题|没关系|别担心|不用担心|请放心|您好|你好|好的|好消息"
    r"|(?:很|非常|实在|真的)?(?:不好意思|对不起|抱歉)(?:给您带来不便)?"
    r"|(?:感谢|谢谢)您的\w\w|如有\w{0,4}问题\w{0,12})[，。！,]",
    re.IGNORECASE,
)
# A whole sentence of one clause, with no figure in it.
_SENTENCE = re.compile(
    r"(?:(?:i|we)(?:['’]m|['’]re|['’]d| am| are)? )?(?:really )?"
    r"(?:hope (?:you|th(?:is|at) helps)|(?:appreciate|value|understand) your|look forward to"
    r"|love to see|apologi[sz]e for|(?:sorry|sad) to (?:hear|see)|(?:here|around) (?:if|to help)"
    r"|(?:happy|glad|excited|thrilled) to (?:help|have you)|enjoy (?:your|the)"
    r"|welcome(?=[.!]| to| aboard| back)|congratulations(?=[.!])|(?:good|best of) luck|safe travels"
    r"|(?:good|great) question|have an? (?:good|great|nice|lovely|wonderful|safe)"
    r"|is there anything else|anything else (?:i|we) can)\b[a-z '’]{0,40}[.!?]*"
    r"|(?:很|非常|再次)?(?:(?:祝|感谢|谢谢|期待|理解)[您你]|感谢(?:支持|理解)|恭喜[您你]?(?=[。！])"
    r"|期待再次|欢迎您?(?:随时|再次|光临|加入|入住|使用)|希望(?:能帮|对您)|让您久等|给您(?:添麻烦|带来)"
    r"|(?:高兴|乐意|荣幸)(?:为您(?:服务|解答)|能帮|接待)|还有(?:其他|什么)(?:问题|可以|需要)"
    r"|(?:有\w{1,6})?随时(?:找|问|叫|联系|告诉)我|(?:我们)?随时为您)[一-鿿]{0,12}[。！？]*",
    re.IGNORECASE,
)


def without_courtesies(text: str) -> str:
    """Return the rest of the text, or all of it if it has nothing else.

    >>> without_courtesies("No problem! It ships today. Have a nice day!")
    'It ships today.'
    """
    sentences = split_sentences(_PHRASE.sub("", text))
    return "".join(s for s in sentences if not _SENTENCE.fullmatch(s.strip())).strip() or text
