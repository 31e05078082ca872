"""A small traced support app, and the scripted model behind it. Run it to make traffic."""

import json

import morphtrace
from tests.support.model_server import Fault

AWKWARD = "<img src=x onerror=alert(1)></script>\"'{{ 7*7 }}{% raw %}${x}"
ARTICLES = {
    "shipping#1": "The seller pays for return shipping. 退货运费由卖家承担。",
    "refunds#2": "Refunds reach your card within 7 days. 退款七天内到账。",
    "address#1": "You can change the address until the parcel leaves.",
}
QUESTIONS = [
    "Who pays for return shipping on order {n}?",
    "Please tell me when the refund for order {n} arrives.",
    "订单 {n} 退货的运费谁出？",
    "请问订单 {n} 的退款什么时候到账？",
]
INTENTS = ("SHIPPING [C1]", "REFUND [C2]")
REQUESTS = 80
TOOL = {"type": "function", "function": {"name": "find_order", "parameters": {"type": "object"}}}


def answer(body):
    """The model "steady" reads only the number; "brittle" needs the question word for word."""
    text = body["messages"][-1]["content"]
    if body.get("tools") and body["messages"][-1]["role"] == "user":
        call = {"name": "find_order", "arguments": '{"order": 7}'}
        return {
            "role": "assistant",
            "tool_calls": [{"id": "c1", "type": "function", "function": call}],
        }
    if body["model"] == "down":
        return Fault(400)
    if text == AWKWARD:
        return AWKWARD
    known = [question(number) for number in range(REQUESTS)]
    if body["model"] == "brittle" and not text.endswith(tuple(known)):
        return "OTHER"
    digits = "".join(filter(str.isdigit, text)) or "0"
    return INTENTS[int(digits) % 2]


def question(number):
    return QUESTIONS[number % len(QUESTIONS)].format(n=100 + number)


def write_cases(path):
    """Labelled as "steady" answers. "brittle" knows the first half, and gets the rest wrong."""
    numbers = range(REQUESTS - 20, REQUESTS + 20)
    rows = [{"id": f"q{n}", "input": question(n), "expected": INTENTS[n % 2]} for n in numbers]
    rows.append({"id": AWKWARD, "input": AWKWARD, "expected": INTENTS[0]})
    path.write_text("\n".join(map(json.dumps, rows)))


def serve_request(client, text, user):
    with morphtrace.request("answer", user=user, input=text) as request:
        version = morphtrace.assign("prompt-test", {"v1": 0.5, "v2": 0.5})
        chunks = [
            morphtrace.Chunk(id, round(0.9 - rank / 4, 2), article)
            for rank, (id, article) in enumerate(ARTICLES.items())
        ]
        with morphtrace.retrieval(text, top_k=3) as search:
            search.record(chunks)
        with morphtrace.rerank(text, top_k=2) as rerank:
            rerank.record(chunks[:2])
        context = "\n".join(f"[C{n}] {chunk.text}" for n, chunk in enumerate(chunks[:2], 1))
        messages = [
            {"role": "system", "content": f"Name the intent and cite an article.\n{context}"},
            {"role": "user", "content": text},
        ]
        with morphtrace.context(chunks[:2]), morphtrace.prompt("answer", version=version):
            reply = client.chat.completions.create(
                model="gpt-4o-mini", messages=messages, temperature=0.2
            )
        request.record(reply.choices[0].message.content)
        if text == question(5):
            request.fail("no_context")
    return request.trace_id


def use_a_tool(client):
    messages = [{"role": "user", "content": "Where is my parcel?"}]
    with morphtrace.request("track", input=messages[0]["content"]):
        asked = client.chat.completions.create(model="gpt-4o-mini", messages=messages, tools=[TOOL])
        with morphtrace.tool("find_order", {"order": 7}):
            result = {"role": "tool", "tool_call_id": "c1", "content": "in Leipzig"}
        messages += [asked.choices[0].message, result]
        client.chat.completions.create(model="gpt-4o-mini", messages=messages, tools=[TOOL])


def be_awkward(client):
    with morphtrace.request(AWKWARD, user=AWKWARD, input=AWKWARD) as request:
        morphtrace.assign(AWKWARD, {AWKWARD: 1, f"other {AWKWARD}": 1e-9})
        with morphtrace.retrieval(AWKWARD) as search:
            search.record([morphtrace.Chunk(AWKWARD, 1, AWKWARD)])
        with morphtrace.prompt(AWKWARD, version=AWKWARD):
            messages = [{"role": "user", "content": AWKWARD}]
            client.chat.completions.create(model=AWKWARD, messages=messages)
    morphtrace.feedback(request.trace_id, "complaint", comment=AWKWARD)


def main():
    from openai import OpenAI

    morphtrace.init(service="shop")
    client = OpenAI(api_key="unused")
    use_a_tool(client)
    be_awkward(client)
    for number in range(REQUESTS):
        trace_id = serve_request(client, question(number), f"user-{number}")
        if number % 20 == 2:
            morphtrace.feedback(trace_id, "complaint", comment="答非所问")
    morphtrace.flush(60)


if __name__ == "__main__":
    main()
