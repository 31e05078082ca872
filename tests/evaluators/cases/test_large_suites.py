import json
import tracemalloc
from pathlib import Path

import pytest

from morphtrace.errors import InputError
from morphtrace_evals.cases.reader import read_cases


def rag_row(number):
    tools = [{"type": "function", "function": {"name": "find", "description": "Finds. " * 500}}]
    messages = [
        {"role": "system", "content": "Answer from the context. " * 400},
        {"role": "user", "content": f"The seller pays.\nWho pays for order {number}?"},
    ]
    return {
        "input": f"Who pays for order {number}?",
        "chunks": [{"id": "shipping#1", "text": "The seller pays."}],
        "request": {"model": "m", "tools": tools, "messages": messages},
    }


def test_what_cases_share_is_held_once_and_the_file_never_whole():
    rows = [rag_row(number) for number in range(500)]
    path = Path("cases.jsonl")
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    tracemalloc.start()
    try:
        cases = read_cases(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [case.request for case in cases] == [row["request"] for row in rows]
    assert peak < path.stat().st_size / 2


def test_a_change_of_layout_midway_loses_and_repeats_no_row():
    Path("cases.jsonl").write_text('{"input": "a"}\n\n{"input":\n"b"}\n{"input": "c"}\n')
    assert [case.input for case in read_cases("cases.jsonl")] == ["a", "b", "c"]
    Path("cases.jsonl").write_bytes(b'{"input": "a"}\n{"input": "\xd4\xcb\xb7\xd1"}\n')
    with pytest.raises(InputError, match=r"cases\.jsonl:2: not UTF-8"):
        read_cases("cases.jsonl")


def test_conversations_take_about_the_room_of_their_json():
    def row(number):
        turns = [{"role": "user", "content": f"第{turn}个问题 on {number}"} for turn in range(20)]
        return {"request": {"messages": turns}}

    rows = [row(number) for number in range(300)]
    path = Path("cases.jsonl")
    path.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows))
    tracemalloc.start()
    try:
        cases = read_cases(path)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert [case.request for case in cases] == [row["request"] for row in rows]
    assert held < 3 * path.stat().st_size
