"""A small support app: look up a help article, then ask a model which team should answer.

It uses only morphtrace's public API. Call `morphtrace.init()` once, then `route()`.
"""

import re

from openai import OpenAI
from openai.types.chat import ChatCompletionMessageParam

import morphtrace

TEAMS = ("refund", "delivery", "password", "invoice", "cancel", "repair")
ARTICLES = {
    "Refunds": "Return an item with the label and free postage, and we refund your money.",
    "Delivery": "The courier will deliver your parcel or package. Shipping has a tracking page.",
    "Passwords": "Cannot log in or sign in? Reset the password to unlock your account login.",
    "Invoices": "Download an invoice, bill or receipt, with tax shown, as proof of payment.",
    "Cancelling": "Cancel or stop a subscription, plan or membership at no fee.",
    "Repairs": "We repair, fix or replace a broken or faulty part under warranty.",
}
STOP_WORDS = {
    "a",
    "an",
    "and",
    "as",
    "at",
    "has",
    "in",
    "no",
    "of",
    "or",
    "the",
    "to",
    "we",
    "will",
    "with",
    "your",
}
INSTRUCTIONS = f"Say what the customer message is about: {', '.join(TEAMS)}."
ANSWER = "Topic: {}"
TIDY_EXAMPLES = [
    ("I want a refund for these shoes", "refund"),
    ("When will my package arrive?", "delivery"),
    ("I need a new password", "password"),
    ("Send me the invoice, please", "invoice"),
    ("Cancel my purchase", "cancel"),
    ("My radio is broken", "repair"),
]
MESSY_EXAMPLES = [
    ("It rained all day here. my packge still hasnt come", "delivery"),
    ("the oven wont heat up, can you fix it? My cat is asleep on the sofa.", "repair"),
    ("I'd like my money back for the coat. We had pasta for lunch.", "refund"),
    ("cant log in to my acount", "password"),
    ("My sister is visiting this week. Please stop my order, I dont want it", "cancel"),
    ("need a reciept for my taxes", "invoice"),
    ("I am writing from the train. I returned the hat, where is my refnd?", "refund"),
    ("Locked out and the reset email is missing. The garden looks lovely today.", "password"),
    ("my phone is faulty and wont charge", "repair"),
    ("The bill has the wrong name on it. I just got back from a walk.", "invoice"),
    ("how do i cancl my plan", "cancel"),
    ("Can I track the shipment? There is a football match on tonight.", "delivery"),
]
# v2 is the tempting edit: without the messy examples, a call costs far fewer tokens.
PROMPTS = {"v1": MESSY_EXAMPLES[:6] + TIDY_EXAMPLES + MESSY_EXAMPLES[6:], "v2": TIDY_EXAMPLES}


def route(
    client: OpenAI, model: str, experiment: str, user: str, message: str
) -> tuple[str | None, str]:
    """Return the team, or None if the model named none, and the request's trace id."""
    with morphtrace.request("route", user=user, input=message) as request:
        version = morphtrace.assign(experiment, {"v1": 0.5, "v2": 0.5})
        with morphtrace.retrieval(message, top_k=1) as retrieval:
            articles = search(message)
            retrieval.record(articles)
        with morphtrace.prompt("intent", version=version):
            reply = client.chat.completions.create(
                model=model,
                messages=[
                    {"role": "system", "content": INSTRUCTIONS},
                    *(turn for example in PROMPTS[version] for turn in example_turns(*example)),
                    {"role": "user", "content": question(message, articles)},
                ],
                temperature=0,
                max_tokens=6,
            )
        answer = (reply.choices[0].message.content or "").lower()
        team = next((team for team in TEAMS if team in answer), None)
        if team is None:
            request.fail("parse")
    return team, request.trace_id


def search(message: str) -> list[morphtrace.Chunk]:
    """Return the title of the article that shares most words with the message, if any does."""
    shared = {title: len(stems(message) & stems(text)) for title, text in ARTICLES.items()}
    best = max(shared, key=shared.__getitem__)
    return [morphtrace.Chunk(best.lower(), shared[best], f"See: {best}")] if shared[best] else []


def question(message: str, articles: list[morphtrace.Chunk]) -> str:
    return "".join(f"{article.text}\n" for article in articles) + message


def example_turns(message: str, team: str) -> list[ChatCompletionMessageParam]:
    return [
        {"role": "user", "content": question(message, search(message))},
        {"role": "assistant", "content": ANSWER.format(team)},
    ]


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[a-z]+", text.lower())} - STOP_WORDS
