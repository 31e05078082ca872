"""The manual's `py:bot:answer`. It answers in prose."""

from app import classify

DAYS = {"refund": 5, "delivery": 3, "account": 2, "other": 9}


def answer(text):
    return f"{DAYS[classify(text)['intent']]} days from now, we will write to you."
