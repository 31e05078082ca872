"""Cases and toy models. Each case holds an order number, which no operator may change."""

import re

LABELS = ("refund", "delivery", "billing", "account", "other")


def suite(size, chinese_every=None, *, labelled=True):
    cases = []
    for n in range(size):
        text = f"Please check my order {1000 + n} because the parcel has really arrived late."
        if chinese_every and n % chinese_every == 0:
            text = f"请帮我查一下订单 {1000 + n} 的状态，包裹现在已经迟到了。"
        cases.append({"id": f"c{n}", "input": text, "expected": steady(text) if labelled else None})
    return cases


def order(text):
    return int(re.search(r"\d{4}", text)[0])


def steady(text):
    return LABELS[order(text) % len(LABELS)]


def breaking(cases, where=lambda text: True):
    """A model that is right on the clean inputs, and wrong on any change to those in `where`."""
    clean = {case["input"] for case in cases}

    def model(text):
        model.calls.append(text)
        return steady(text) if text in clean or not where(text) else "unsure"

    model.calls = []
    return model
