import json
import random
from pathlib import Path

import pytest

import morphtrace
from morphtrace.errors import InputError
from morphtrace_evals import evaluate, gate
from morphtrace_evals.offline.ranking import rank_scores
from morphtrace_evals.offline.trec import read_qrels, trec_run
from tests.support.needs import shared

KS = (5, 10, 15, 20, 30, 100, 200, 500, 1000)


@pytest.mark.parametrize(
    ("qrels", "run", "grade", "published"),
    [
        ("qrels.test", "results.test", 1, "out.test.aq"),
        ("qrels.test", "results.trunc", 1, "out.test.aqc"),
        ("qrels.rel_level", "results.test", 2, "out.test.aql"),
    ],
)
def test_metrics_equal_trec_evals_own_output(cli, qrels, run, grade, published):
    folder = shared("data/retrieval/trec_eval")
    files = ("--qrels", folder / qrels, "--run", folder / run)
    done = cli("eval", *files, "--min-grade", grade, "--k", ",".join(map(str, KS)), "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    ours = {item["id"]: item["scores"] for item in result["items"]} | {"all": result["metrics"]}
    names = {"recip_rank": "mrr"}
    names |= {f"recall_{k}": f"recall@{k}" for k in KS} | {f"ndcg_cut_{k}": f"ndcg@{k}" for k in KS}
    lines = (line.split() for line in (folder / published).read_text().splitlines())
    figures = [(names[name], topic, value) for name, topic, value, *_ in lines if name in names]
    assert len(figures) == 4 * len(names)
    assert [(name, topic, f"{ours[topic][name]:.4f}") for name, topic, _ in figures] == figures
    assert result["metrics"]["latency_mean_ms"] is None
    assert "citation_coverage" not in result["metrics"]


def test_metrics_equal_ir_measures_on_random_runs_with_ties():
    import ir_measures
    from ir_measures import RR, R, nDCG

    rng = random.Random(0)
    documents = [f"d{n}" for n in range(30)]
    qrels, run = [], []
    for topic in range(300):
        for document in rng.sample(documents, rng.randint(1, 12)):
            qrels.append(f"q{topic} 0 {document} {rng.choice([0, 0, 1, 1, 2, 3])}")
        for document in rng.sample(documents, rng.randint(0, 20)):
            run.append(f"q{topic} Q0 {document} 0 {rng.randint(-2, 3) / 2} tag")
    rng.shuffle(run)
    Path("qrels").write_text("\n".join(qrels))
    Path("run").write_text("\n".join(run))
    cases = read_qrels(Path("qrels"))
    recorded = trec_run(cases, Path("run"))
    ks = (1, 3, 5, 10)
    ours = {
        case.id: rank_scores([c.id for c in recorded.reply(case).chunks], case.relevant_chunks, ks)
        for case in cases
    }
    names = {RR: "mrr"} | {R @ k: f"recall@{k}" for k in ks} | {nDCG @ k: f"ndcg@{k}" for k in ks}
    files = ir_measures.read_trec_qrels("qrels"), ir_measures.read_trec_run("run")
    theirs = list(ir_measures.iter_calc(list(names), *files))
    assert len(theirs) == 300 * len(names)
    for each in theirs:
        assert ours[each.query_id][names[each.measure]] == pytest.approx(each.value, abs=1e-12)


def test_p45_a_repeated_chunk_counts_once_and_the_ideal_has_every_relevant_chunk():
    cases = [
        {"input": "a a", "relevant_chunks": ["a", "b"]},
        {"input": "a", "relevant_chunks": ["a", "b", "c"]},
    ]
    result = evaluate(cases, lambda text: {"answer": "x", "chunks": text.split()}, k=[2, 3])
    assert result.items[0].scores["recall@2"] == 0.5
    assert result.items[1].scores["ndcg@3"] == pytest.approx(0.469, abs=5e-4)


def reranking_app(question):
    found = [morphtrace.Chunk(id) for id in "abc"]
    with morphtrace.retrieval(question, top_k=3) as search:
        search.record(found)
    with morphtrace.rerank(question) as rerank:
        rerank.record([found[2], found[1]])
    return "It is so [C1]."


def test_chunks_are_read_from_spans_before_and_after_the_rerank():
    cases = [{"input": "1", "relevant_chunks": ["c"]}, {"input": "2", "relevant_chunks": ["a"]}]
    result = evaluate(cases, reranking_app)
    assert result.metrics["mrr"] == 0.5
    assert result.metrics["mrr.before_rerank"] == pytest.approx(2 / 3)
    assert result.items[1].evidence == "a was retrieved at rank 1, and dropped before the context"
    assert result.config["observed"]["retrieval.top_k"] == "3"


def test_a_reply_without_chunks_scores_zero_unless_no_reply_has_any():
    cases = [{"input": text, "relevant_chunks": ["a"]} for text in ("found", "lost")]
    some = evaluate(cases, lambda t: {"answer": "x", "chunks": ["a"]} if t == "found" else "x")
    assert some.metrics["mrr"] == 0.5
    none = evaluate(cases, lambda text: "x", min={"mrr": 0.1})
    assert (none.metrics.get("mrr"), none.exit_code) == (None, 3)
    assert "Retrieval was not measured" in none.warnings[0]


RAG_CASES = [
    {"input": id, "relevant_chunks": [id], "expected": "The seller", "must_cite": [id]}
    for id in "abc"
]


def retriever(text):
    if text == "c":
        raise TimeoutError
    return {"chunks": [morphtrace.Chunk("z", 0.9), morphtrace.Chunk("a", 0.5)], "retrieved": [text]}


@pytest.mark.parametrize("resume", [False, True])
def test_chunks_with_no_answer_are_scored_on_retrieval_alone(resume):
    if resume:
        evaluate(RAG_CASES, retriever)
    result = evaluate(RAG_CASES, retriever, k=[2], max_error_rate=0.5, resume=resume)
    assert [item.scores["mrr"] for item in result.items] == [0.5, 0, 0]
    assert [item.cause for item in result.items] == [None, "retrieval", "infrastructure"]
    assert result.metrics["mrr.before_rerank"] == pytest.approx(2 / 3)
    assert not result.metrics.keys() & {"accuracy", "macro_f1", "must_cite_hit", "wrong_refusal"}
    assert "Answers were not measured" in result.warnings[-1]


def test_a_target_that_answers_some_cases_fails_those_where_it_gives_only_chunks():
    def app(text):
        return {"chunks": [text]} | ({"answer": "The seller [a]"} if text == "a" else {})

    result = evaluate(RAG_CASES, app)
    assert [item.passed for item in result.items] == [True, False, False]
    assert (result.metrics["mrr"], result.metrics["must_cite_hit"]) == (1, pytest.approx(1 / 3))


@pytest.mark.parametrize("record", [{"chunks": 3}, {"chunks": ["a"]}, {"chunks": [], "n": 0}])
def test_a_record_with_a_field_called_chunks_is_still_a_record(record):
    result = evaluate([{"input": "Split it.", "expected": record}], lambda text: record)
    assert result.metrics["match_rate"] == 1


@pytest.mark.parametrize(
    ("a", "b"), [("a", "b"), ("3.1", "3.10"), ("How you get a refund", "How you get your refund")]
)
def test_the_gate_on_a_retriever_counts_other_chunks_and_not_other_scores(a, b):
    cases = ["Who pays for return shipping?"]
    moved = gate(cases, lambda text: {"chunks": [{"id": a, "score": hash(text)}]})
    lost = gate(cases, lambda text: {"chunks": [a if text in cases else b]})
    assert (moved.candidate.net_avs, lost.candidate.net_avs) == (0, 1)


def test_the_gate_gives_a_retriever_no_accuracy_unless_it_once_had_answers():
    cases = [{"input": "Who pays for return shipping?", "expected": "seller"}]
    assert gate(cases, lambda text: {"chunks": ["a"]}).candidate.clean_accuracy is None
    before = gate(cases, lambda text: {"answer": "seller", "chunks": ["a"]})
    lost = gate(cases, lambda text: {"chunks": ["a"]}, baseline=before)
    assert (lost.baseline.clean_accuracy, lost.candidate.clean_accuracy) == (1, 0)


@pytest.mark.parametrize(
    ("qrels", "run", "message"),
    [
        ("1 0 a 1\n1 0 b x", "", "qrels:2: not a judgement"),
        ("1 0 a 1\n1 0 a 2", "", "qrels:2: a already has another grade"),
        ("1 Q0 a 1 2 tag", "", "qrels:1: not a judgement"),
        ("\n", "", "no judgements"),
        ("1 0 a 1", "1 Q0 a 1 nan t", "run:1: not a result"),
        ("1 0 a 1", "1 0 a 1", "run:1: not a result"),
        ("1 0 a 1", "1 Q0 a 1 2 t\n1 Q0 a 2 1 t", "run:2: a is already listed"),
        ("1 0 a 1", "2 Q0 a 1 2 t", "none of its topics is judged"),
    ],
)
def test_a_bad_trec_file_is_refused_by_line(qrels, run, message):
    Path("qrels").write_text(qrels)
    Path("run").write_text(run)
    with pytest.raises(InputError, match=message):
        trec_run(read_qrels(Path("qrels")), Path("run"))
