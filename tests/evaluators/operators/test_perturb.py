import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings
from tests.support.needs import shared


def case_file(*texts):
    rows = (json.dumps({"id": f"c{at}", "input": text}) for at, text in enumerate(texts))
    Path("cases.jsonl").write_text("\n".join(rows))
    return "cases.jsonl"


def test_p37_two_processes_print_the_same_variants(cli):
    cases = case_file("If it is late, can I cancel my order?", "我的卡丢了，怎么挂失？")
    first, second = (
        cli("perturb", cases, "--json", "--variants", 9, env={"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first.stdout == second.stdout
    rows = json.loads(first.stdout)
    assert {row["id"] for row in rows} == {"c0", "c1"}
    assert all(list(row) == ["id", "operator", "tier", "text"] for row in rows)


def test_a_users_operator_loads_from_the_working_directory(cli):
    Path("mine.py").write_text("def smile(text, rng):\n    return text + ' :)'\n")
    done = cli("perturb", case_file("hello there"), "--operator", "py:mine:smile", "--json")
    assert json.loads(done.stdout) == [
        {"id": "c0", "operator": "smile", "tier": "character", "text": "hello there :)"}
    ]


def test_the_listing_escapes_controls_and_says_what_did_not_apply(cli):
    done = cli("perturb", case_file("Wo ist \x1b[31m mein Paket?"))
    assert "\\x1b[31m" in done.stdout
    assert "Not applied: typo, homophone, voice" in done.stderr


@pytest.mark.parametrize(
    ("name", "cause"), [("tpyo", 'no operator "tpyo"'), ("paraphrase", "calls no model")]
)
def test_a_bad_operator_is_refused(cli, name, cause):
    done = cli("perturb", case_file("hello there"), "--operator", name)
    assert done.returncode == 2
    assert cause in done.stderr


def test_english_loads_no_chinese_library():
    script = """
import sys
from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.variants import Dealer, VariantSettings
assert Dealer(VariantSettings(count=60), 0).deal(Case("c", "Where’s my café order?"), 0).variants
print([name for name in sys.modules if name in ("jieba", "pypinyin") or "chinese" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def banking77():
    with shared("data/intents/banking77_test.csv").open(encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file)]


def massive():
    lines = shared("data/intents/massive_zh-CN_test.jsonl").read_bytes().splitlines()
    return [json.loads(line)["text"] for line in lines]


@pytest.mark.parametrize("read", [banking77, massive])
def test_coverage_on_public_requests(read):
    texts, dealer = read(), Dealer(VariantSettings(), 0)
    tiers = Counter(v.tier for text in texts for v in dealer.deal(Case(text, text), 0).variants)
    assert min(tiers["character"], tiers["distractor"]) >= 0.95 * len(texts)
    assert tiers["syntactic"] >= 0.7 * len(texts)
