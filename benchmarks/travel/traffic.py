"""An agent's traces: long conversations with tool calls, from many services, models and tracers."""

from dataclasses import dataclass
from random import Random

from benchmarks.travel import texts
from benchmarks.travel.dialects import DIALECTS, Json, dumps
from morphtrace import schema
from morphtrace.records import SpanData, SpanEvent

EXPERIMENT = "planner"
ARMS = ("control", "brief", "formal", "stepwise", "bilingual", "cautious")
SERVICES = [f"desk-{city.lower()}" for city in texts.CITIES]
MODELS = ("gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-nano", "o4-mini", "desk-7b", "desk-32b")
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": f"look_up_{topic}",
            "description": f"Find the {topic} details of a booking.",
            "parameters": {"type": "object", "properties": {"reference": {"type": "string"}}},
        },
    }
    for topic in texts.CUES
]
MS = 10**6
_SYSTEM = "You work at a travel desk. Look a booking up before you answer. 请用客人的语言回答。"
_WEIGHTS = dumps(dict.fromkeys(ARMS, 1 / len(ARMS)))
_RESOURCES = [{schema.SERVICE: name} for name in SERVICES]


@dataclass(frozen=True)
class Request:
    """A trace, with what a store should make of it."""

    spans: list[SpanData]  # in the order in which they end, so the root is last
    user: int
    arm: str
    failed: bool
    input_tokens: int


def tool_exchange(rng: Random) -> list[Json]:
    """Return an assistant's tool call, and the tool's result."""
    call_id, tool = f"call_{rng.randbytes(6).hex()}", rng.choice(TOOLS)["function"]["name"]
    function = {"name": tool, "arguments": dumps({"reference": texts.reference(rng)})}
    call = {"id": call_id, "type": "function", "function": function}
    result = dumps(texts.itinerary(rng, rng.randint(1, 6)))
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def conversation(rng: Random, question: str) -> list[Json]:
    """Return up to eight earlier turns, some with a tool call, and then the question."""
    messages: list[Json] = [{"role": "system", "content": _SYSTEM}]
    for _ in range(rng.randint(0, 8)):
        messages.append({"role": "user", "content": texts.question(rng)[1]})
        messages += tool_exchange(rng) if rng.random() < 0.3 else []
        messages.append({"role": "assistant", "content": texts.passage(rng, 2)})
    return [*messages, {"role": "user", "content": question}]


def completion(body: Json, message: Json) -> Json:
    reason = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": "chatcmpl-travel",
        "object": "chat.completion",
        "created": 1_800_000_000,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": 60 * len(body["messages"]),
            "completion_tokens": len(dumps(message)) // 4,
        },
    }


class Traffic:
    def __init__(self, seed: int, users: int) -> None:
        self._rng = Random(f"travel/{seed}")
        self._users = users

    def request(self, start_ns: int) -> Request:
        """Five spans: a search, a call that asks for a tool, the tool, the answer, and the root."""
        rng = self._rng
        user, question = rng.randrange(self._users), texts.question(rng)[1]
        arm, desk = ARMS[user % len(ARMS)], rng.randrange(len(SERVICES))
        dialect = list(DIALECTS)[desk % len(DIALECTS)]
        trace_id, root_id = rng.randbytes(16).hex(), rng.randbytes(8).hex()
        spans: list[SpanData] = []
        tokens = []

        def step(name: str, typical_ms: float, attributes: Json) -> None:
            begin_ns = spans[-1].end_ns if spans else start_ns + MS
            end_ns = begin_ns + int(typical_ms * rng.lognormvariate(0, 0.6) * MS)
            ids = trace_id, rng.randbytes(8).hex(), root_id
            spans.append(SpanData(*ids, name, begin_ns, end_ns, attributes))

        def chat(messages: list[Json], answer: Json) -> None:
            body = {"model": model, "temperature": 0.3, "messages": messages, "tools": TOOLS}
            reply = completion(body, answer)
            tokens.append(reply["usage"]["prompt_tokens"])
            prompt = {schema.PROMPT_NAME: "plan", schema.PROMPT_VERSION: arm}
            step(f"chat {model}", 700, DIALECTS[dialect](body, reply) | prompt)

        model, messages = rng.choice(MODELS), conversation(rng, question)
        documents = [
            {"id": f"rule-{rng.randrange(9000)}", "score": 1 / n, "content": texts.passage(rng, 1)}
            for n in range(1, 5)
        ]
        found = {schema.QUERY: question, schema.DOCUMENTS: dumps(documents)}
        step("retrieval rules", 40, {schema.OPERATION: "retrieval", **found})
        asking, result = tool_exchange(rng)
        chat(messages, asking)
        tool = asking["tool_calls"][0]["function"]
        used = {schema.TOOL_NAME: tool["name"], schema.TOOL_ARGUMENTS: tool["arguments"]}
        used |= {schema.OPERATION: "execute_tool", schema.TOOL_RESULT: result["content"]}
        step(f"execute_tool {tool['name']}", 120, used)
        answer = texts.passage(rng, 3)
        chat([*messages, asking, result], {"role": "assistant", "content": answer})

        failed = rng.random() < 0.06
        own = {schema.REQUEST: "plan", schema.USER: f"traveller-{user}"}
        own |= {schema.REQUEST_INPUT: question, schema.REQUEST_OUTPUT: answer}
        own |= {schema.FAILURE: rng.choice(("timeout", "parse"))} if failed else {}
        exposure = {schema.EXPERIMENT: EXPERIMENT, schema.ARM: arm, schema.ARM_WEIGHTS: _WEIGHTS}
        root = SpanData(trace_id, root_id, None, "plan", start_ns, spans[-1].end_ns + MS, own)
        root.events.append(SpanEvent(schema.EXPOSURE_EVENT, start_ns, exposure))
        spans.append(root)
        for span in spans:
            span.resource, span.scope = _RESOURCES[desk], dialect
        return Request(spans, user, arm, failed, sum(tokens))

    def complaint(self, request: Request, time_ns: int) -> SpanData:
        root, attributes = request.spans[-1], {schema.FEEDBACK: "complaint"}
        ids = root.trace_id, self._rng.randbytes(8).hex(), None
        return SpanData(*ids, "feedback", time_ns, time_ns, attributes, resource=root.resource)
