"""What an attribute's name says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache

from morphtrace import schema


class Role(Enum):
    STRUCTURE = auto()  # a value from a fixed list, an id of ours, or the model server: kept as is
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
        schema.TRUNCATED,
        "server.address",
    }
)
_METADATA = frozenset(
    {schema.RUN_RESULT, schema.CONTEXT_CHUNK_IDS, schema.ARM, schema.REQUEST, schema.FEEDBACK}
)
_IDENTITY = re.compile(r"(?:user|session|conversation)[._]?id$")
_DESCRIBES_CONTENT = re.compile(
    r"(?:^|[._])(?:id|ids|name|version|type|kind|role|model|reasons?|score|count|method|code)$"
)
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
    if name in _METADATA or _DESCRIBES_CONTENT.search(lowered) or not _CONTENT.search(lowered):
        return Role.METADATA
    return Role.CONTENT
