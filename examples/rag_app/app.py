"""A small RAG service, traced. README.md says how to run it."""

import os
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, Literal

from fastapi import BackgroundTasks, Depends, FastAPI, Header
from fastapi.responses import StreamingResponse
from openai import AsyncOpenAI, OpenAI
from pydantic import BaseModel

import morphtrace

morphtrace.init(service="support-bot")

MODEL = os.environ.get("OPENAI_MODEL", "gpt-4o-mini")
PROMPTS = {"v1": "Answer from these notes.", "v2": "Answer in one sentence, from these notes."}
NOTES = {
    "returns": ["Returns are free within 30 days.", "The seller pays for return shipping."],
    "delivery": ["A parcel arrives in three days.", "Shipping is free on orders over $50."],
}

app = FastAPI()
client, async_client = OpenAI(), AsyncOpenAI()
pool = ThreadPoolExecutor()


class Question(BaseModel):
    question: str


class Feedback(BaseModel):
    trace_id: str
    kind: Literal["complaint", "rollback", "success", "failure"]
    comment: str | None = None


def current_user(x_user: Annotated[str | None, Header()] = None) -> str | None:
    return x_user


User = Annotated[str | None, Depends(current_user)]


def search(topic: str, question: str) -> list[morphtrace.Chunk]:
    asked = set(question.lower().split())
    with morphtrace.retrieval(question, top_k=1, source=topic) as retrieval:
        chunks = [
            morphtrace.Chunk(f"{topic}#{number}", len(asked & set(text.lower().split())), text)
            for number, text in enumerate(NOTES[topic], 1)
        ]
        best = [max(chunks, key=lambda chunk: chunk.score or 0)]
        retrieval.record(best)
    return best


def search_all(question: str) -> list[morphtrace.Chunk]:
    results = pool.map(lambda topic: search(topic, question), NOTES)
    return [chunk for found in results for chunk in found if chunk.score]


def messages(version: str, chunks: list[morphtrace.Chunk], question: str) -> list[Any]:
    notes = "\n".join(chunk.text or "" for chunk in chunks)
    return [
        {"role": "system", "content": f"{PROMPTS[version]}\n{notes}"},
        {"role": "user", "content": question},
    ]


def open_ticket(question: str) -> None:
    if not morphtrace.is_replay():  # a gate asks each question many times
        print(f"Ticket opened: {question}", flush=True)


@app.post("/ask")
def ask(body: Question, user: User, tasks: BackgroundTasks) -> dict[str, str | None]:
    with morphtrace.request("ask", user=user, input=body.question) as request:
        version = morphtrace.assign("prompt-test", {"v1": 0.5, "v2": 0.5})
        if not (chunks := search_all(body.question)):
            request.fail("no_context")
            tasks.add_task(open_ticket, body.question)
            return {"answer": "A colleague will write to you.", "trace_id": request.trace_id}
        with morphtrace.context(chunks), morphtrace.prompt("answer", version=version):
            reply = client.chat.completions.create(
                model=MODEL, messages=messages(version, chunks, body.question)
            )
        request.record(answer := reply.choices[0].message.content)
        return {"answer": answer, "trace_id": request.trace_id}


@app.post("/stream")
@morphtrace.request  # finds the question in `body` and the user in `user`
async def stream(body: Question, user: User) -> StreamingResponse:
    version = morphtrace.assign("prompt-test", {"v1": 0.5, "v2": 0.5})
    chunks = search_all(body.question)

    async def words() -> AsyncIterator[str]:
        with morphtrace.context(chunks), morphtrace.prompt("answer", version=version):
            reply = await async_client.chat.completions.create(
                model=MODEL, messages=messages(version, chunks, body.question), stream=True
            )
            async for piece in reply:
                yield "".join(choice.delta.content or "" for choice in piece.choices)

    return StreamingResponse(words(), media_type="text/plain")


@app.post("/feedback", status_code=204)
async def feedback(body: Feedback) -> None:
    morphtrace.feedback(body.trace_id, body.kind, comment=body.comment)
