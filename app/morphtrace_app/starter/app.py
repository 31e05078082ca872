"""A stand-in for your app. A target takes the user's words, and returns text or JSON data."""

import re
from difflib import get_close_matches

KEYWORDS = {
    "refund": ("refund", "money", "退", "款"),
    "delivery": ("parcel", "deliver", "快递", "发货", "单"),
    "account": ("password", "login", "密码", "登", "录"),
}


def classify(text: str) -> dict[str, str]:
    words = re.findall("[a-z]+", text.lower())
    for intent, keywords in KEYWORDS.items():
        # Without the close matches, one typo changes the answer, and the gate says so.
        if any(each in text or get_close_matches(each, words, cutoff=0.8) for each in keywords):
            return {"intent": intent}
    return {"intent": "other"}
