"""What the words around a number say that it is: a phone, a card, or just an order number."""

import re
from string import ascii_letters, digits

_REACH = 40
_REFERENCE = re.compile(
    r"(?:(?<![a-z])(?:orders?|tracking|track|parcel|package|shipment|consignment|waybill|awb"
    r"|invoice|receipt|ticket|booking|reservation|confirmation|ref\.?|reference|transaction|txn"
    r"|rma|po|sku|serial|isbn|ean|upc|barcode|imei|version|v|build|release|firmware|section"
    r"|ups|usps|fedex|dhl|price|amount|total|seed|timestamp|duration|latency|ns|bytes|tokens"
    # Everyday words, which count only in "case number" or as a field's name.
    r"|(?:case|claim|item|product|part|model|time|created|size|count|cost|span|trace|hash)"
    r"(?=[ _]?(?:[#\\\"\n]|no\b|number|id)))"
    r"|订单|单号|运单|快递|包裹|物流|发票|流水|交易|工单|编号|货号|型号|序列|条码|版本|金额|价格"
    r"|顺丰|圆通|中通|申通|韵达|[$€£¥￥])"
    r"(?:[\s\\\"'#:=_-]|numbers?|num|n[or]\.?|\.?id|code|is|was|号码|编号|号|是|为){0,10}$"
)
_LIST_OF_REFERENCES = re.compile(
    r"(?:orders|parcels|invoices)[ :#]{1,3}(?:[\w#-]{4,24}(?:, |,? (?:and|or) )){1,3}#?$"
)
# For each label: what counts anywhere, and what counts only as a whole word.
_LABELS = {
    "phone": (
        r"phone(?<!\biphone)(?<!headphone)(?<!earphone)(?<!microphone)"
        r"|电话|手机|座机|致电|联系|拨打|热线|传真|微信",
        r"tel|mobile|mob|cell|fax|desk|office|dial|ring|sms|whatsapp|wechat|qq|vx|wx"
        r"|call(?<![._]call)(?:ed|ing|er)?(?!_)|contact|reach|msisdn|hotline|landline|callback"
        r"|my number|text (?:me|us|to)|answer(?:ing)? (?:at|on)|messages? (?:to|on)",
    ),
    "card": ("card|卡", "cc|ccn|pan|visa|amex|maestro"),
    "ssn": ("ssn(?<![a-z]ssn)|social.security|社会?安全?号", ""),
    "resident_id": ("身份证|证件|resident.id|national.id|id.?card|id.?number", ""),
}
_PERSONAL = re.compile(
    "|".join(
        f"(?P<{label}>{anywhere}{words and f'|(?<![a-z])(?:{words})(?![a-z])'})"
        for label, (anywhere, words) in _LABELS.items()
    )
)
# Every choice in it starts with a letter, which makes it much quicker to rule out.
_MAY_BE_PERSONAL = re.compile(
    "|".join(part for parts in _LABELS.values() for part in parts if part)
)
# A label does not reach past another number, or past the placeholder that took its place.
_BARRIER = re.compile(r".*[0-9\]]", re.DOTALL)
_PHONE_AFTER = re.compile(r"[ (-]{1,2}(?:office|fax|mobile|cell|home|work)(?! ?[a-z])", re.I)

_LIST = re.compile(r'"\s{0,8}:\s{0,8}\[')
_ITEM_BACKWARDS = re.compile(r'[+(]{0,2}(?:"\\{0,8})?\s*[,\[]')

_GLUED = ascii_letters + digits + "-_"


def is_part_of_code(text: str, start: int) -> bool:
    """Tell whether the digits at `start` go on from something like `SF`, `ORD-` or `3fa9-`."""
    before = text[max(0, start - 12) : start]
    prefix = before[len(before.rstrip(_GLUED)) :]
    is_mixed = any(map(str.isdigit, prefix)) and any(map(str.isalpha, prefix))
    if text[start] in "+(" or not (prefix.isupper() or is_mixed):
        return False
    word = prefix.lower().rstrip("-_")
    return word not in ("id", "ip") and _PERSONAL.fullmatch(word) is None


def is_reference(text: str, start: int) -> bool:
    """Tell whether the number at `start` is an order, a price or a time, whatever its digits."""
    before = text[max(0, start - _REACH) : start].lower()
    return bool(_LIST_OF_REFERENCES.search(before) or _REFERENCE.search(_within_reach(before)))


def personal_label(text: str, start: int, end: int) -> str | None:
    """Return "phone", "card", "ssn", "resident_id" or None for `text[start:end]`."""
    before = _within_reach(text[max(0, start - _REACH) : start].lower())
    hint = _MAY_BE_PERSONAL.search(before)
    if hint and (labels := list(_PERSONAL.finditer(before, hint.start()))):
        return labels[-1].lastgroup
    return "phone" if _PHONE_AFTER.match(text, end) else None


def starts_list_item(document: str, start: int) -> bool:
    return _ITEM_BACKWARDS.match(document[max(0, start - 2 * _REACH) : start][::-1]) is not None


def has_personal_list(document: str) -> bool:
    """Tell whether JSON has a list such as "phones", whose name labels each of its items."""
    return any(personal_label(document, key.start(), key.end()) for key in _LIST.finditer(document))


def _within_reach(before: str) -> str:
    barrier = _BARRIER.match(before)
    return before[barrier.end() :] if barrier else before
