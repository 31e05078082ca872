"""What an attribute's name says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache

from morphtrace import schema


class Role(Enum):
    STRUCTURE = auto()  # from a fixed list, an id of ours, or the model server: kept if one word
    IDENTITY = auto()  # names a user or a session: personal data in it becomes a pseudonym
    METADATA = auto()  # redacted, and kept when content is off
    CONTENT = auto()  # redacted, or dropped when content is off


_STRUCTURE = frozenset(
    {
        schema.API,
        schema.FAILURE,
        schema.OPERATION,
        schema.PROVIDER,
        schema.RUN_ID,
        schema.RUN_KIND,
        schema.RUN_SOURCE,
        schema.SERVER_ADDRESS,
    }
)
_METADATA = frozenset(
    {
        schema.TRUNCATED,
        schema.RUN_RESULT,
        schema.REVIEW,
        schema.CONTEXT_CHUNK_IDS,
        schema.ARM,
        schema.REQUEST,
        schema.FEEDBACK,
    }
)
_IDENTITY = re.compile(r"(?:user|session|conversation)[._]?id$")
_DESCRIBES_CONTENT = re.compile(
    r"(?:^|[._])(?:id|ids|name|version|type|kind|role|model|reasons?|score|count|method|code)$"
)
_FREE_FORM = re.compile("variable|argument|metadata|message")  # any name may follow these
_CONTENT = re.compile(
    r"message|content|prompt|completion|instruction|input|output|text|query|question|answer"
    r"|argument|param|variable|result|parsed|document|chunk|body|comment|review|statement"
    r"|stacktrace|definition|description|schema|metadata|request_data|response_data|events|msg"
    r"|run\.item$|^morphtrace\.(?!run\.|experiment\.)"
)


@lru_cache(maxsize=2048)
def role_of(name: str) -> Role:
    if name in _STRUCTURE:
        return Role.STRUCTURE
    lowered = name.lower()
    if _IDENTITY.search(lowered):
        return Role.IDENTITY
    if name in _METADATA or not _CONTENT.search(lowered):
        return Role.METADATA
    is_description = _DESCRIBES_CONTENT.search(lowered) and not _FREE_FORM.search(lowered)
    return Role.METADATA if is_description else Role.CONTENT
