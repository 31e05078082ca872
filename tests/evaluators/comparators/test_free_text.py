"""Free text, with the real models and with an endpoint."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_evals.comparators import CompareSettings, open_comparator
from morphtrace_evals.comparators.courtesies import without_courtesies
from morphtrace_evals.comparators.facts import facts_differ
from morphtrace_evals.comparators.settings import DEFAULT_ENTAILMENT_MODEL
from morphtrace_evals.comparators.structured import Fields, JsonComparator
from morphtrace_evals.targets.model import Reply
from tests.support.needs import missing

PREAMBLE = (
    "Our team has looked at the history of your account. We read each message with care. " * 9
)


def opened(**settings):
    return asyncio.run(open_comparator("text", CompareSettings(**settings)))


@pytest.fixture(scope="module")
def text():
    try:
        return opened()
    except UnavailableError as error:
        missing(str(error))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("refunded in 5 days", "refunded in 15 days"),
        ("refunded in 5 days", "not refunded"),
        ("refunded in 5 days", "refunded in 5 weeks"),
        ("Your balance is $20.", "Your balance is -$20."),
        ("5天内退款", "十五天内退款"),
        ("已经退款", "还没退款"),
        ("It was approved.", "It was rejected."),
        ("It did not fail.", "It did fail."),
        ("周一送达", "周四送达"),
        ("We ship to Spain.", "We ship to Portugal."),
        ("Moved from savings to checking.", "Moved from checking to savings."),
        ("We do not repair it, but we do refund it.", "We do repair it, but we do not refund it."),
    ],
)
def test_a_changed_fact_is_found_without_a_model(a, b):
    assert facts_differ(a, b)
    assert facts_differ(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("It takes 2 weeks.", "It takes fourteen days."),
        ("It lasts a year.", "It lasts 12 months."),
        ("It costs $1,200.00.", "It costs 1200 dollars."),
        ("It takes 3-5 business days.", "It takes 3 to 5 days."),
        ("1. Open it.\n2. Sign it.", "Open it and sign it."),
        ("There are two ways: post or fax.", "Post it or fax it."),
        ("We are closed.", "We are not open."),
        ("Pay by cash or card.", "Pay by card or cash."),
        ("优惠10%", "优惠百分之十"),
    ],
)
def test_one_fact_in_two_spellings(a, b):
    assert not facts_differ(a, b)


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ("You will be refunded in 5 days.", "No problem! Your refund takes five days.", True),
        ("您的订单已退款。", "这笔订单的钱已经退给您了。", True),
        ("Please send us a photo.", "Our offices are in the city centre.", False),
        (PREAMBLE + "Please send a photo.", PREAMBLE + "Please visit a branch.", False),
        (PREAMBLE + "It was sent.", "It was sent. " + PREAMBLE, True),
        ("The jacket is made of wool.", "The jacket is made of polyester.", False),
        ("The jacket is made of wool.", "It's a wool jacket.", True),
        ("会议室在楼上。", "会议室在楼下。", False),
        (PREAMBLE + "The pool is heated.", PREAMBLE + "The pool is unheated.", False),
        (PREAMBLE, PREAMBLE.replace("looked at", "checked").replace("each", "every"), True),
        ("办理时请携带身份证。", "办理时请携带户口本。", False),
        ("card_arrival", "card_arrivals", False),
        ("It was sent.", " ", None),
    ],
)
def test_same_meaning(text, a, b, verdict):
    assert asyncio.run(text.same(Reply(a), Reply(b))) is verdict


@pytest.mark.parametrize(
    ("a", "b", "detail", "other"),
    [
        (
            "Your bike is ready. We replaced the chain. The brakes were adjusted. Both tyres were "
            "pumped up. We also cleaned the frame. The gears now shift smoothly. The old parts "
            "were recycled. The bill is attached. You can pay when you come. The bike is waiting "
            "in the workshop.",
            "Your bicycle is ready. We fitted a new chain. We adjusted the brakes. We pumped up "
            "both tyres. The frame was cleaned too. The gears shift smoothly now. We recycled the "
            "old parts. We have attached the bill. You may pay when you come. It is waiting in "
            "the workshop.",
            "chain",
            "saddle",
        ),
        (
            "自行车修好了。我们换了链条。刹车已经调好。车架也擦干净了。账单在附件里。旧零件已经回收。",
            "您的车已修好。链条换成了新的。刹车调整过了。我们还擦了车架。账单请见附件。我们回收了旧零件。",
            "链条",
            "座垫",
        ),
    ],
    ids=["en", "zh"],
)
def test_one_detail_in_a_long_reworded_answer_is_a_flip(text, a, b, detail, other):
    assert asyncio.run(text.same(Reply(a), Reply(b)))
    assert not asyncio.run(text.same(Reply(a), Reply(b.replace(detail, other))))


@pytest.mark.parametrize(
    ("answer", "rest"),
    [
        ("Great question! It ships today. I hope this helps!", "It ships today."),
        ("实在不好意思，今天发货。祝您生活愉快！", "今天发货。"),
        ("Have a nice day!", None),
        ("It is open. Welcome packs are posted. Enjoy free parking.", None),
        ("I hope you can wait 5 days. I hope you see why, but it was refused.", None),
        ("请查收。感谢信已寄出。很高兴通知您申请已通过。给您添加了权限。", None),
    ],
)
def test_courtesies_are_dropped_and_facts_are_not(answer, rest):
    assert without_courtesies(answer) == (rest or answer)


def test_a_short_expected_answer_may_stand_in_a_sentence(text):
    def correct(answer, expected):
        return asyncio.run(text.correct(Reply(answer), expected))

    assert correct("The parcel is now in Lyon, France.", "Lyon")
    assert not correct("The parcel is not in Lyon.", "Lyon")
    assert not correct("It takes 15 days.", "5 days")


def test_a_reworded_json_field_is_no_flip(text):
    comparator = JsonComparator(Fields(CompareSettings(), text))
    first, reworded, other = (
        Reply(json.dumps({"intent": "refund", "reply": words}))
        for words in (
            "We have refunded your order.",
            "Your order was refunded.",
            "Send us a photo.",
        )
    )
    assert asyncio.run(comparator.same(first, reworded))
    assert not asyncio.run(comparator.same(first, other))


def test_the_encoder_puts_a_translation_near_and_another_topic_far(text):
    async def cosines():
        similarity = (await text.load()).similarity
        others = ("我的包裹在哪里？", "The soup is too salty.")
        return [await similarity.between("Where is my parcel?", other) for other in others]

    translation, unrelated = asyncio.run(cosines())
    assert translation > 0.7
    assert unrelated < 0.2


def test_entailment_is_read_in_one_direction_and_from_afar(text):
    model = asyncio.run(text.load()).entailment
    detailed, vague = "We sent you a red wool jacket on Monday.", "We sent you a jacket."
    claims = [(detailed, vague), (vague, detailed), (f"{detailed} {PREAMBLE}", vague)]
    assert model.length(PREAMBLE) > 150  # past 128 tokens, distances share buckets
    assert [reading.entailment > 0 for reading in model.read(claims)] == [True, False, True]
    assert model.fits((" the" * 254, " the" * 255))  # 512 tokens, with the three marks
    assert not model.fits((" the" * 255, " the" * 255))


def test_sentences_too_long_to_read_together_are_left_to_the_cosine(text):
    a, b = (Reply(f"We ship {'boots and hats and ' * 60}{last}.") for last in ("caps", "a cap"))
    assert asyncio.run(text.same(a, b))


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({}, DEFAULT_ENTAILMENT_MODEL),
        ({"entailment_model": ""}, ""),
        ({"embedding_model": "./own"}, ""),
        ({"embedding_model": "./own", "entailment_model": "./reader"}, "./reader"),
    ],
)
def test_own_embeddings_bring_no_download(settings, model):
    assert CompareSettings(**settings).chosen_entailment_model == model


class Embeddings(BaseHTTPRequestHandler):
    """Serves embeddings at /v1, and refuses as a hub or an endpoint would anywhere else."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        if self.path != "/v1/embeddings" or self.headers["Authorization"] != "Bearer k":
            return self.send_error(401)
        rows = [
            {"index": n, "embedding": [0, 2] if "cat" in t else [3, 0]} for n, t in enumerate(texts)
        ]
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(json.dumps({"data": rows[::-1]}).encode())

    def do_HEAD(self):
        self.send_error(403)


@pytest.fixture(scope="module")
def server():
    with HTTPServer(("127.0.0.1", 0), Embeddings) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{listener.server_port}"
        listener.shutdown()


def test_embeddings_from_the_users_endpoint(server, monkeypatch):
    settings = {"embedding_url": f"{server}/v1", "embedding_model": "own"}
    with pytest.raises(UnavailableError, match="HTTP 401"):
        opened(**settings)
    monkeypatch.setenv("OWN_KEY", "k")
    comparator = opened(**settings, embedding_key_env="OWN_KEY")
    assert asyncio.run(comparator.same(Reply("a cat sat"), Reply("the cat lay")))
    assert not asyncio.run(comparator.same(Reply("my cat sat"), Reply("my dog sat")))
    with pytest.raises(MorphtraceError, match="entailment_model: no folder"):
        opened(**settings, embedding_key_env="OWN_KEY", entailment_model="./absent")


def test_a_folder_without_a_model_is_named():
    Path("empty").mkdir()
    with pytest.raises(MorphtraceError, match=r"empty: no config\.json"):
        opened(embedding_model="empty")


def test_a_broken_tokenizer_is_named():
    Path("broken").mkdir()
    Path("broken/config.json").write_text('{"model_type": "bert"}')
    Path("broken/tokenizer.json").write_text("{")
    Path("broken/model.safetensors").touch()
    with pytest.raises(MorphtraceError, match=r"broken: the model cannot be read \(.*EOF"):
        opened(embedding_model="broken")


def test_the_gate_stops_when_the_mirror_has_no_model(cli, server, tmp_path):
    Path("bot.py").write_text("def answer(text): return f'You asked about {text}.'")
    cases = (json.dumps({"input": f"Where is parcel {n} today?"}) for n in range(30))
    Path("cases.jsonl").write_text("\n".join(cases))
    hub = {"HF_ENDPOINT": server, "HF_HUB_CACHE": str(tmp_path / "hub")}
    result = cli("gate", "cases.jsonl", "--target", "py:bot:answer", env=hub)
    assert result.returncode == 3
    assert "could not be downloaded" in " ".join(result.stderr.split())
    assert "Traceback" not in result.stderr
