"""What is found, and what must survive."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.order_texts import order_texts
from benchmarks.redaction import changed, recall
from morphtrace.redaction import PLACEHOLDER, Redactor
from morphtrace.redaction.checksums import iban_digits, luhn_digit, resident_id_digit
from tests.support.needs import shared

# Keys are put together here, so that no scanner takes this file for a leak.
BODY = "Ab3dEf6hIj9lMn2pQr5tUv8xYz1bCd4fGh7j"
VALUES = {
    "EMAIL": [
        "lin@example.com",
        "first.last+tag@mail.example.co.uk",
        "o'brien@example.org",
        "josé.müller@exämple.de",
        "13800138000@example.com",
        "lin%40example.com",
        "lin＠example.com",
    ],
    "PHONE_CN": [
        "13800138000",
        "138 0013 8000",
        "138-0013-8000",
        "+86 138 0013 8000",
        "+8613800138000",
        "(+86)13800138000",
        "１３８００１３８０００",
        "010-62345678",
        "（0571）88881234",
    ],
    "PHONE": [
        "(415) 555-0132",
        "415-555-0132",
        "415.555.0132",
        "+1 415 555 0132",
        "1-800-555-0199",
    ],
    "PHONE_INTL": ["+44 20 7946 0958", "+14155550132", "+33 1 99 00 12 34", "+49 (0)30 901820"],
    "CARD": [
        "4111111111111111",
        "4111 1111 1111 1111",
        "5500-0000-0000-0004",
        "3782 822463 10005",
        "4111\u00a01111\u00a01111\u00a01111",
        "6205 5000 0000 0000 004",
    ],
    "IBAN": [
        "GB82WEST12345698765432",
        "DE89 3704 0044 0532 0130 00",
        "fr1420041010050500013m02606",
    ],
    "CN_ID": ["11010519491231002X", "11010519491231002x", "110105 19491231 002X"],
    "SSN": ["078-05-1120", "078 05 1120"],
    "IPV4": ["203.0.113.7", "8.8.8.8", "192.168.100.200"],
    "IPV6": ["2001:db8::1", "2001:db8:85a3:0:0:8a2e:370:7334", "fe80::1ff:fe23:4567:890a"],
    "SECRET": [
        *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "hf_", "AIza")),
        "sk-" + "a" * 48,
        "xox" + "b-1234567890-" + BODY,
        "AKIA" + "IOSFODNN7EXAMPLE",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0." + BODY,
    ],
}
EVERY_VALUE = [(kind, value) for kind, values in VALUES.items() for value in values]


def kinds(text):
    """Redact, and shorten each placeholder to its kind."""
    return PLACEHOLDER.sub(r"<\1>", Redactor().value(text, "trace"))


@pytest.mark.parametrize(("kind", "value"), EVERY_VALUE)
def test_a_value_is_replaced_whole_and_nothing_else_is(kind, value):
    for frame in ("{}", "Use {}.", "请用{}谢谢", "({})", "a\n{}\nb", "x='{}', y=2", r"a\n{}\nb"):
        assert kinds(frame.format(value)) == frame.format(f"<{kind}>")


def test_p27_values_that_touch_chinese_characters():
    assert kinds("请联系lin@example.com或13800138000谢谢") == "请联系<EMAIL>或<PHONE_CN>谢谢"


@pytest.mark.parametrize(
    "text", ["1767225600009", "0.4000123412341234", "40001234-1234-1234-9abc-def012345678"]
)
def test_p28_digits_that_pass_the_luhn_check_by_chance(text):
    assert kinds(text) == text


@pytest.mark.parametrize("card", ["2223003122003222", "6205500000000000004"])
def test_p29_cards_that_start_with_2_or_have_19_digits(card):
    assert kinds(card) == "<CARD>"


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("Phone: 555 0132", "Phone: <PHONE>"),
        ("call me on 4155550132", "call me on <PHONE>"),
        ("Call any time 415-555-0132", "Call any time <PHONE>"),
        ("Cancel my order. 13800138000", "Cancel my order. <PHONE_CN>"),
        ("order 123456, 13800138000 13900139000", "order 123456, <PHONE_CN> <PHONE_CN>"),
        ("加vx13800138000 TEL13900139000", "加vx<PHONE_CN> TEL<PHONE_CN>"),
        ("lin@example.com13800138000", "<EMAIL><PHONE_CN>"),
        ("my card 1234 5678 9012 3456", "my card <CARD>"),
        ("4111 1111 1111 1111 12/29", "<CARD> 12/29"),
        ("check my balance 4111111111111111", "check my balance <CARD>"),
        ("13800138000-13900139000 10.0.0.1-10.0.0.9", "<PHONE_CN>-<PHONE_CN> <IPV4>-<IPV4>"),
        ("110101199003071234", "<CN_ID>"),  # mistyped: its check digit is wrong
        ("SSN 078051120", "SSN <SSN>"),
        ("身份证号110105491231002", "身份证号<CN_ID>"),
        ("BE68 5390 0754 7034 from me", "<IBAN> from me"),
        ("ip:2001:db8::1, 203.0.113.7:8080", "ip:<IPV6>, <IPV4>:8080"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer <SECRET>"),
        ("Authorization: Basic bGluOmh1bnRlcjJodW50ZXIy", "Authorization: Basic <SECRET>"),
        (f"https://example.com/?api_key={BODY}&q=1", "https://example.com/?api_key=<SECRET>&q=1"),
        (f"AWS_SECRET_ACCESS_KEY = {BODY}/x+1", "AWS_SECRET_ACCESS_KEY = <SECRET>"),
        ("My password is hunter2.", "My password is <SECRET>."),
        ("我的密码是abc123请保密", "我的密码是<SECRET>请保密"),
        ("postgres://app:s3cret@db.example.com/x", "postgres://app:<SECRET>@db.example.com/x"),
        (
            f"-----BEGIN PRIVATE KEY-----\n{BODY}\n{BODY}\nAb==\n-----END PRIVATE KEY----- thanks",
            "-----BEGIN PRIVATE KEY-----\n<SECRET>\n-----END PRIVATE KEY----- thanks",
        ),
    ],
)
def test_the_words_around_a_value(text, redacted):
    once = Redactor().value(text, "trace")
    assert PLACEHOLDER.sub(r"<\1>", once) == redacted
    assert Redactor().value(once, "other") == once


@pytest.mark.parametrize(
    "text",
    [
        "Order 13800138000, invoice no. 4111111111111111",
        "订单号：13800138000，快递SF13800138000",
        "My phone case: ORD-2026-296111",
        "My iPhone 12345678 and 112-1234567-1234567",
        "9400 1234 0398 3632 1723 06",
        "Call me on 2026-03-14 or 14.03.2026, 10:30:45 +0800",
        "$1,299.00, +12345678.90, ¥13800138000, 1 000 000",
        "version 1.2.3.4 at 127.0.0.1:4318",
        "items[1::2], std::vector, Face::add, aa:bb:cc:dd:ee:ff",
        "logo@2x.png, react@18.2.0, @lin",
        "My password is wrong. 密码是什么？The key is patience; max_tokens=4096",
        "sk-learn-is-a-library-for-models, task-4f9a2b7c1d3e5f6a7b8c",
        "chatcmpl-9f8Ab3dEf6hIj9lMn2pQr5tUv8x 4bf92f3577b34da6a3ce13800138000a",
    ],
)
def test_what_only_looks_personal_survives(text):
    assert kinds(text) == text


def test_p31_no_part_of_a_key_is_left(caplog):
    redacted = Redactor().value(f"key sk-proj-{BODY}", "trace")
    assert re.fullmatch(r"key \[SECRET_[a-p]{6}\]", redacted)
    assert caplog.text == ""


@pytest.mark.timeout(60)  # a quadratic search of these would take hours
@pytest.mark.parametrize(
    "unit", [".", "a", "1 ", "a@", ":", "key=", "eyJ-", "\\", '["', "KEY-----"]
)
def test_p33_long_awkward_text_is_searched_to_its_end(unit):
    text = unit * (200_000 // len(unit))
    assert kinds(f"{text} , lin@example.com").endswith(" , <EMAIL>")


def test_check_digits_of_published_examples():
    assert luhn_digit("7992739871") == "3"
    assert iban_digits("GB", "WEST12345698765432") == "82"
    assert resident_id_digit("11010519491231002") == "X"


@given(st.lists(st.sampled_from([value for _, value in EVERY_VALUE]) | st.text(), max_size=6))
def test_a_second_pass_changes_nothing(pieces):
    once = Redactor().value("，".join(pieces), "trace")
    assert Redactor().value(once, "other") == once


def test_recall_on_the_public_set():
    found = recall(shared("data/pii/presidio_synth_dataset_v2.json"))
    assert len(found) == 7
    assert {kind for kind, (hits, count) in found.items() if hits < 0.97 * count} == set()


@pytest.mark.parametrize("name", ["banking77_test.csv", "massive_zh-CN_test.jsonl"])
def test_public_utterances_are_unchanged(name):
    assert changed(shared(f"data/intents/{name}"))[0] == []


def test_under_one_in_a_hundred_order_texts_is_changed():
    assert sum(kinds(text) != text for text in order_texts(3000)) < 30
