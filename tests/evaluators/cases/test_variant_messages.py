import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphtrace.records import Chunk
from morphtrace_evals.cases.messages import messages_for
from morphtrace_evals.cases.model import Case, Variant

A, B = Chunk("refunds#1", text="A refund takes 5 days."), Chunk("ship#2", text="运费 8 元。")


def varied(content, text, new="NEW", chunks=(), new_chunks=None, earlier=()):
    messages = [*earlier, {"role": "user", "content": content}]
    case = Case("c", text, request={"messages": messages}, chunks=chunks)
    before = json.dumps(messages)
    *rest, last = messages_for(case, Variant("op", "character", new, new_chunks))
    assert rest == list(earlier)
    assert json.dumps(messages) == before
    return last["content"]


@pytest.mark.parametrize(
    ("content", "text", "expected"),
    [
        ("Q: refund\nA refund takes 5 days.", "refund", "Q: NEW\nA refund takes 5 days."),
        ("Message: no\nSay yes or no, in a note.", "no", "Message: NEW\nSay yes or no, in a note."),
        ("问题：退货\n请回答退货相关问题", "退货", "问题：NEW\n请回答退货相关问题"),
        ("Q: hello.", " hello\n", "Q: NEW."),
    ],
)
def test_only_the_users_own_words_change(content, text, expected):
    assert varied(content, text, chunks=(A,)) == expected


def test_a_repeat_changes_too_only_where_the_context_is_known():
    asked = "Where is my parcel?"
    twice = f"Q: {asked}\n{A.text}\nAgain: {asked}"
    assert varied(twice, asked, chunks=(A,)) == f"Q: NEW\n{A.text}\nAgain: NEW"
    assert varied(f"Q: {asked}\nFAQ {asked} Soon.", asked) == f"Q: NEW\nFAQ {asked} Soon."


def test_the_same_words_earlier_in_the_conversation_stay():
    earlier = [{"role": role, "content": "help"} for role in ("system", "user", "assistant")]
    assert varied("help", "help", earlier=earlier) == "NEW"


def test_a_picture_beside_the_text_stays():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,what"}}
    content = [picture, {"type": "text", "text": "what"}]
    assert varied(content, "what") == [picture, {"type": "text", "text": "NEW"}]


def test_an_input_inside_json_is_replaced_as_json():
    content = varied(json.dumps({"q": '运费 "多少"'}), '运费 "多少"', new='云费\n"多少"')
    assert content == json.dumps({"q": '云费\n"多少"'})


@pytest.mark.parametrize(
    "layout",
    [
        lambda a, b: f"[C1] {a.text}\n[C2] {b.text}\nQ: why",
        lambda a, b: f"Q: why\n<doc id='{a.id}'>{a.text}</doc><doc id='{b.id}'>{b.text}</doc>",
        lambda a, b: json.dumps([{"id": c.id, "text": c.text} for c in (a, b)]) + "\nwhy",
    ],
)
def test_moved_chunks_take_their_ids_along(layout):
    assert varied(layout(A, B), "why", "why", (A, B), (B, A)) == layout(B, A)


@given(st.text(), st.text("xy 运", min_size=1).filter(str.strip), st.text())
def test_a_template_is_kept_character_for_character(frame, text, new):
    frame = frame.translate(dict.fromkeys(map(ord, "xy运")))
    assert varied(f"{frame}<{text}>{frame}", text, new) == f"{frame}<{new}>{frame}"
