"""Images, audio, files and token ids are recorded by type and size, never by content."""

import re
from typing import Any

from morphtrace.providers.parts import Json

_OMITTED = "morphtrace.omitted"
_DATA_URL = re.compile(r"data:([\w.+/-]{0,100})(?:;[\w.=+-]{1,100}){0,4};base64,")
# Keys that hold bare base64: anywhere, or only in an object with one of these keys or types.
_BARE = {
    "file_data": (),
    "images": (),
    "data": ("input_audio", "audio", "base64"),
    "result": ("image_generation_call",),
}
_SCHEMAS = {"tools", "response_format"}  # large, and never media


def _stub(mime_type: str | None, characters: int, data: str) -> Json:
    return {
        _OMITTED: True,
        "mime_type": mime_type,
        "size": characters * 3 // 4 - data[-2:].count("="),
    }


def without_media(value: Any, holder: str = "", bare: bool = False) -> Any:
    """Return a body with a stub in place of each piece of inline media: itself, if it has none."""
    if isinstance(value, str):
        if url := _DATA_URL.match(value):
            return _stub(url[1] or None, len(value) - url.end(), value)
        return _stub(None, len(value), value) if bare and _is_base64(value) else value
    if isinstance(value, list):
        for item in value:
            # The comparison is `startswith("data:")` at half the cost.
            if bare or type(item) is not str or "data:" <= item < "data;":
                items = [without_media(item, holder, bare) for item in value]
                return value if items == value else items
        return value
    if not isinstance(value, dict):
        return value
    copy = value
    for key, item in value.items():
        holds_base64 = key in _BARE and _holds_base64(key, holder, value.get("type"))
        if key in _SCHEMAS or (
            isinstance(item, str) and not holds_base64 and not item.startswith("data:")
        ):
            continue
        if (kept := without_media(item, key, holds_base64)) is not item:
            copy = {**copy, key: kept}
    return copy


def _holds_base64(key: str, holder: str, kind: object) -> bool:
    places = _BARE[key]
    return not places or holder in places or kind in places


def _is_base64(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9+/\r\n]+=*", text[:256]) is not None


def is_omitted(value: object) -> bool:
    return isinstance(value, dict) and _OMITTED in value


def blob_part(modality: str, stub: Any, mime_type: str | None = None) -> Json:
    known = stub if is_omitted(stub) else {}
    return {
        "type": "blob",
        "modality": modality,
        "mime_type": mime_type or known.get("mime_type"),
        "content": "",
        "size": known.get("size"),
    }


def token_id_stub(value: Any) -> Json | list[Any] | None:
    """Token ids spell out text that redaction cannot read, so only their number is kept."""
    if not isinstance(value, list) or not value:
        return None
    if isinstance(value[0], int):
        return {_OMITTED: True, "tokens": len(value)}
    if isinstance(value[0], list) and any(stubs := [token_id_stub(item) for item in value]):
        return [stub or item for stub, item in zip(stubs, value, strict=True)]
    return None
