"""A traced RAG app under an experiment: `python traced_app.py FIRST_USER USERS FAIL_EVERY`."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from openai import OpenAI

import morphtrace

morphtrace.init(service="support")
client = OpenAI(api_key="unused")
first, users, fail_every = map(int, sys.argv[1:])


def answer(user):
    question = f"Where is my order {1000 + user}?"
    chunks = [morphtrace.Chunk(id="orders#1", score=0.8, text="Orders take two days.")]
    with morphtrace.request("answer", user=f"u{user}", input=question) as request:
        version = morphtrace.assign("prompt-test", {"v1": 0.5, "v2": 0.5})
        with morphtrace.retrieval(question, top_k=3) as search:
            time.sleep(0.01 * (user % 5))
            search.record(chunks)
        with morphtrace.rerank(question, top_k=1) as rerank:
            rerank.record(chunks)
        with morphtrace.prompt("answer", version=version):
            stream = client.chat.completions.create(
                model="gpt-4o-mini",
                messages=[{"role": "user", "content": question}],
                stream=True,
                stream_options={"include_usage": True},
            )
            list(stream)
        time.sleep(0.2 if version == "v2" else 0)
        if user % fail_every == 0:
            request.fail("no_context")
    if user % 7 == 0:
        morphtrace.feedback(request.trace_id, "complaint")


with ThreadPoolExecutor(16) as pool:
    list(pool.map(answer, range(first, first + users)))
morphtrace.flush()
