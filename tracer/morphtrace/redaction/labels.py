"""What the words around a number say that it is: a phone, a card, or just an order number."""

import re

REFERENCE = "reference"  # an order, a price, a time: no personal data, whatever its digits

_REACH = 40
_REFERENCE = re.compile(
    r"(?:(?<![a-z])(?:orders?|tracking|track|parcel|package|shipment|consignment|waybill|awb"
    r"|invoice|receipt|ticket|booking|reservation|confirmation|ref|reference|transaction|txn"
    r"|case|claim|rma|po|sku|item|product|part|model|serial|isbn|ean|upc|barcode|imei"
    r"|version|v|build|release|firmware|section|ups|usps|fedex|dhl"
    r"|price|amount|total|balance|cost|seed|timestamp|time|created|duration|latency"
    r"|ns|bytes|size|count|tokens)"
    r"|订单|单号|运单|快递|包裹|物流|发票|流水|交易|工单|编号|货号|型号|序列|条码|版本|金额|价格|余额"
    r"|顺丰|圆通|中通|申通|韵达|[$€£¥￥])"
    r"(?:[\s\\\"'#:：=._-]|numbers?|num|no|nr|id|code|is|was|号码|编号|号|是|为){0,10}$"
)
_PERSONAL = re.compile(
    r"(?P<phone>phone|(?<![a-z])(?:tel|mobile|mob|cell|fax|desk|office|call(?:ed|ing|er)?|dial"
    r"|ring|text|sms|whatsapp|wechat|contact|reach|msisdn|hotline|landline|callback|my number"
    r"|answer(?:ing)? (?:at|on)|messages? (?:to|on))(?![a-z])|电话|手机|座机|致电|联系|拨打|热线|传真|微信)"
    r"|(?P<card>card|(?<![a-z])(?:cc|ccn|pan|visa|amex|maestro)(?![a-z])|卡)"
    r"|(?P<ssn>(?<![a-z])ssn|social.security)"
    r"|(?P<resident_id>身份证|证件|resident.id|national.id|id.?card|id.?number)"
)
# A label does not reach past another number, or past the placeholder that took its place.
_BARRIER = re.compile(r".*[0-9\]]", re.DOTALL)
_PHONE_AFTER = re.compile(r"[ (-]{1,2}(?:office|fax|mobile|cell|home|work)(?! ?[a-z])", re.I)
_NOT_A_LABEL = re.compile(r'"text\\*"')  # the type of a message part


def label_of(text: str, start: int, end: int) -> str | None:
    """Return "phone", "card", "ssn", "resident_id", REFERENCE or None for `text[start:end]`."""
    before = text[max(0, start - _REACH) : start].lower()
    if barrier := _BARRIER.match(before):
        before = before[barrier.end() :]
    if _REFERENCE.search(before):
        return REFERENCE
    if labels := list(_PERSONAL.finditer(_NOT_A_LABEL.sub("", before))):
        return labels[-1].lastgroup
    return "phone" if _PHONE_AFTER.match(text, end) else None
