import json
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphtrace.errors import InputError
from morphtrace.records import Chunk
from morphtrace_evals.cases.model import Case, Variant
from morphtrace_evals.cases.reader import cases_from_rows, read_cases
from morphtrace_evals.cases.writer import cases_hash, write_cases
from tests.support.needs import shared

FORMATS = ["jsonl", "json", "csv", "tsv", "xlsx", "yaml"]
CLEAN = [Case("t1", "运费谁出？", "FEE"), Case("t2", "Where is it, then?", "WHERE")]


def load(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cases(name)


def test_the_three_kinds_of_case_load_from_one_file():
    rows = [
        {"id": "t1", "prompt": "请把 500 元转走", "expected": "TRANSFER"},
        {"id": "e1", "text": "It broke", "expected": {"intent": "complaint"}, "team": "a"},
        {
            "id": "r1",
            "question": "运费谁出？",
            "must_cite": ["运费"],
            "relevant_chunks": ["shipping#1"],
            "answerable": True,
        },
    ]
    assert load("c.jsonl", "\n".join(map(json.dumps, rows))) == [
        Case("t1", "请把 500 元转走", "TRANSFER"),
        Case("e1", "It broke", {"intent": "complaint"}, fields={"team": "a"}),
        Case(
            "r1",
            "运费谁出？",
            must_cite=("运费",),
            relevant_chunks={"shipping#1": 1},
            answerable=True,
        ),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.csv",
            '\ufeffid,input,expected\r\nt1,运费谁出？,FEE\r\nt2,"Where is it, then?",WHERE\r\n',
        ),
        ("a.CSV", "sep=;\nID;Input;Expected\nt1;运费谁出？;FEE\n;;\nt2;Where is it, then?;WHERE"),
        (
            "a.csv",
            'Prompt\n\n,id,text,expected,\n,t1,运费谁出？,FEE,\n,t2,"Where is it, then?",WHERE',
        ),
        ("a.csv", 'id, text, expected\nt1, 运费谁出？, FEE \nt2, "Where is it, then?", WHERE'),
        (
            "a.tsv",
            "id\ttext\texpected\rt1\t运费谁出？\tFEE\rt2\tWhere is it, then?\tWHERE".encode(
                "utf-16"
            ),
        ),
        (
            "a.json",
            '{"name": "x", "cases": [{"ID": "t1", "Text": "运费谁出？", "expected": "FEE"},\n'
            '{"id": "t2", "text": "Where is it, then?", "expected": "WHERE", "note": NaN}]}',
        ),
        (
            "a.jsonl",
            '```json\n// two\n{"id": "t1", "text": "运费谁出？", "expected": "FEE"}\n\n'
            '{"id": "t2", "text": "Where is it, then?", "expected": "WHERE"}\n```\n',
        ),
        (
            "a.yml",
            "base: &b {expected: FEE}\ncases:\n- {<<: *b, id: t1, text: 运费谁出？}\n"
            "- id: t2\n  text: Where is it, then?\n  expected: WHERE",
        ),
    ],
)
def test_p46_a_file_as_people_save_it_loads_as_a_clean_one(name, content):
    assert load(name, content) == CLEAN
    assert cases_hash(read_cases(name)) == cases_hash(CLEAN)


@pytest.mark.parametrize(
    ("name", "head", "row", "tail"),
    [
        ("a.csv", "id,text", "{},hi", ""),
        ("a.jsonl", "", '{{"id": "{}", "text": "hi"}}', ""),
        ("a.json", "[", '{{"id": "{}", "text": "hi"}},', "]"),
        ("a.yaml", "# cases", "- {{id: {}, text: hi}}", ""),
    ],
)
def test_p46_a_repeated_id_is_refused_with_both_lines(name, head, row, tail):
    lines = [head, *(row.format(id) for id in ("t1", "a", "b", "c", "d", "t1")), tail]
    with pytest.raises(InputError, match=f'{name}:7: the id "t1" is already used on line 2'):
        load(name, "\n".join(lines))


def test_a_workbook_with_a_title_a_notes_sheet_and_numbers():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("cases")
    for row in (
        ["Suite"],
        [],
        ["ID", "Question", "Expected.Days", "Must Cite"],
        [7, 404, 5, "a|b"],
    ):
        sheet.append(row)
    book.save("a.xlsx")
    assert read_cases("a.xlsx") == [Case("7", "404", {"Days": 5}, must_cite=("a", "b"))]


def test_a_label_merged_down_a_column_belongs_to_each_row():
    book = openpyxl.Workbook()
    for row in (["text", "label"], ["a", "FEE"], ["b"], ["c", "WHERE"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("a.xlsx")
    assert [case.expected for case in read_cases("a.xlsx")] == ["FEE", "FEE", "WHERE"]


def test_yaml_keeps_bare_words_as_they_are_typed():
    [case] = load("a.yaml", "- {id: 007, input: 12:30, expected: no, answerable: no}")
    assert case == Case("007", "12:30", "no", answerable=False)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "\n\n", "a.jsonl: it is empty"),
        ("a.csv", "id,text\n", "a.csv: it is empty"),
        ("a.txt", "hello", "format is not known"),
        ("a.csv", "id,words\n1,hi", "a.csv:1: no header"),
        ("a.csv", "text,label\nhi,a\nhi, you,b", "a.csv:3: the row has more cells"),
        ("a.csv", 'text,label\n"hi,a\nyou,b', "a.csv:2: a cell is broken"),
        ("a.csv", "text,Text\na,b", 'two columns are called "text"'),
        ("a.csv", "text,label\n,a", "a.csv:2: the row has no input"),
        ("a.csv", "text\n运费".encode("gbk"), "a.csv:2: not UTF-8"),
        ("a.csv", "text,answerable\nhi,maybe", '"answerable" is "maybe"'),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"\n{"text": "c"}', "a.jsonl:2: not valid JSON"),
        ("a.jsonl", '{"text": "a", "text": "b"}', '"text" is there twice'),
        ("a.jsonl", '{"text": "a", "question": "b"}', 'either "text" or "question"'),
        ("a.jsonl", '{"text": {"a": 1}}', '"text" is not text'),
        ("a.jsonl", '{"text": "\\ud83d"}', "a.jsonl:1: the row cannot be kept"),
        ("a.jsonl", '{"messages": [{"role": "system", "content": "x"}]}', "no message has"),
        (
            "a.jsonl",
            '{"input": "a", "messages": [{"role": "user", "content": "b"}]}',
            "do not hold",
        ),
        ("a.yaml", "- text: a\n  text: b", '"text" is there twice'),
        ("a.yaml", "- text: a\n- text: 'b", "not valid YAML"),
        ("a.xlsx", "id,text", "not an Excel workbook"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
@pytest.mark.parametrize("depth", [64, 300, 200_000])
def test_nesting_past_the_limit_is_refused(name, depth):
    def nested(levels):
        return '[{"text": "a", "expected": ' + "[" * levels + "]" * levels + "}]"

    assert len(load(name, nested(63))) == 1
    with pytest.raises(InputError, match=r"over 64 levels|maximum nesting depth"):
        load(name, nested(depth))


def test_a_row_past_the_size_limit_is_refused():
    aliases = "".join(f"  l{n + 1}: &l{n + 1} [{f'*l{n},' * 9}]\n" for n in range(12))
    files = {
        "a.csv": "text\n" + "a" * (9 << 20),
        "a.jsonl": json.dumps({"text": "a" * (9 << 20)}),
        "a.yaml": "- text: &l0 a\n" + aliases,
    }
    for name, content in files.items():
        with pytest.raises(InputError, match="over 8 MiB"):
            load(name, content)


def test_a_case_without_an_id_gets_a_hash_of_its_input_alone():
    first, other, again = cases_from_rows(["hello", "other", {"text": "hello", "expected": "x"}])
    assert (first.id, again.id) == ("2cf24dba5fb0", "2cf24dba5fb0-2")
    assert other.id == cases_from_rows(["other"])[0].id


def test_a_conversation_that_ends_with_the_answer_has_it_as_expected():
    asked = [{"role": "system", "content": "Sort it."}, {"role": "user", "content": "Who pays?"}]
    row = {"id": "a", "messages": [*asked, {"role": "assistant", "content": "FEE"}]}
    assert cases_from_rows([row]) == [Case("a", "Who pays?", "FEE", {"messages": asked})]


def test_a_category_is_a_label_only_where_nothing_else_can_be():
    def expected(*rows):
        return [case.expected for case in cases_from_rows(rows)]

    assert expected({"text": "a", "category": "x"}) == ["x"]
    assert expected({"input": "a", "category": "x"}) == [None]
    assert expected({"text": "a", "category": "x"}, {"text": "b", "expected": "y"}) == [None, "y"]


def test_public_intent_sets_load_with_their_labels():
    banking = read_cases(shared("data/intents/banking77_test.csv"))
    massive = read_cases(shared("data/intents/massive_zh-CN_test.jsonl"))
    assert (len(banking), len({case.expected for case in banking})) == (3080, 77)
    assert (len(massive), len({case.expected for case in massive})) == (2974, 59)
    assert (massive[0].id, massive[0].expected) == ("0", "alarm_set")


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_part_of_a_case_survives_each_format(suffix):
    chunks = (Chunk("a#1", 0.5, "Free returns."), Chunk("b#2", None, "运费 8 元"))
    content = "Free returns.\n运费 8 元\n=SUM(A1)"
    full = Case(
        "007",
        "=SUM(A1)",
        {"intent": "no"},
        request={
            "model": "m",
            "temperature": 0,
            "messages": [{"role": "user", "content": content}],
        },
        chunks=chunks,
        trace_id="1e" * 16,
        arms={"test": "v2"},
        variants=(Variant("chunk_order", "distractor", "=SUM(A1)", chunks[::-1]),),
        must_cite=("1,000|x",),
        relevant_chunks={"a#1": 2},
        answerable=False,
        fields={"label": "@here"},
    )
    cases = [full, Case("2", "two\nlines", fields={"label": "not the answer"})]
    write_cases(f"out/a.{suffix}", cases)
    assert read_cases(f"out/a.{suffix}") == cases


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("text", ["Late (again)?\r\nThanks", "a\rb\r\nc\nd"])
def test_a_traced_input_keeps_its_carriage_returns(suffix, text):
    request = {"messages": [{"role": "user", "content": f"Question: {text}\nAnswer:"}]}
    write_cases(f"c.{suffix}", [Case("t1", text, request=request)])
    assert read_cases(f"c.{suffix}")[0].input == text


def test_a_formula_stays_text_in_a_sheet():
    cases = [Case("1", "=cmd|' /c calc'!A0", "+1")]
    write_cases("a.csv", cases)
    write_cases("a.xlsx", cases)
    assert Path("a.csv").read_text("utf-8-sig").split("\n")[1] == "1,'=cmd|' /c calc'!A0,'+1"
    assert {cell.data_type for cell in openpyxl.load_workbook("a.xlsx").active[2]} == {"s"}


def test_a_text_too_long_for_excel_is_refused_and_the_old_file_stays():
    write_cases("a.xlsx", CLEAN)
    with pytest.raises(InputError, match="does not fit"):
        write_cases("a.xlsx", [replace(CLEAN[0], input="a" * 40_000)])
    assert read_cases("a.xlsx") == CLEAN


TEXTS = st.text(st.sampled_from("ab \t\n,;|\"'=+-@{[:#运🙂1."), min_size=1).filter(str.strip)


@pytest.mark.parametrize("suffix", FORMATS)
@settings(max_examples=40)
@given(texts=st.lists(TEXTS, min_size=1, max_size=4))
def test_any_input_text_survives_each_format(suffix, texts):
    cases = [Case(f"c{n}", text) for n, text in enumerate(texts)]
    write_cases(f"a.{suffix}", cases)
    assert read_cases(f"a.{suffix}") == cases


@pytest.mark.parametrize("suffix", ["json", "csv", "yaml"])
@given(
    st.lists(
        st.sampled_from(
            [*'{}[]:,\n" -*&\0', '"text"', "text", '"cases"', '"messages"', '"chunks"', "1", "null"]
        )
    )
)
def test_no_file_crashes_the_reader(suffix, pieces):
    try:
        outcome = load(f"a.{suffix}", "".join(pieces))
    except InputError as error:
        outcome = str(error).startswith(f"a.{suffix}")
    assert outcome


@pytest.mark.parametrize("header", ["问题,意图", "输入,预期结果", " 文本 ,标签"])
def test_chinese_column_names(header):
    Path("cases.csv").write_text(f"客服用例\r\n{header}\r\n运费谁出？,运费\r\n", "utf-8-sig")
    [case] = read_cases("cases.csv")
    assert (case.input, case.expected) == ("运费谁出？", "运费")
