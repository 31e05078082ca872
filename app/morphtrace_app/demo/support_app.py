"""A small support app: look up a help article, then ask a model which team should answer.

It uses only morphtrace's public API. Call `morphtrace.init()` once, then `SupportApp(...).route()`.
"""

import re
from dataclasses import dataclass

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
# llama.cpp can hold a small model to valid answers. Large models keep to them unasked.
GRAMMAR = "root ::= " + " | ".join(f'"{ANSWER.format(team)}"' for team in TEAMS)


@dataclass(frozen=True)
class SupportApp:
    client: OpenAI
    model: str
    experiment: str
    grammar: str | None = None

    def route(self, user: str, message: str) -> tuple[str | None, str]:
        """Return the team, or None if the model named none, and the request's trace id."""
        with morphtrace.request("route", user=user, input=message) as request:
            version = morphtrace.assign(self.experiment, {"v1": 0.5, "v2": 0.5})
            with morphtrace.retrieval(message, top_k=1) as retrieval:
                articles = search(message)
                retrieval.record(articles)
            with morphtrace.prompt("intent", version=version):
                answer = self.ask(version, question(message, articles))
            team = next((team for team in TEAMS if team in answer.lower()), None)
            if team is None:
                request.fail("parse")
        return team, request.trace_id

    def ask(self, version: str, text: str) -> str:
        messages: list[ChatCompletionMessageParam] = [{"role": "system", "content": INSTRUCTIONS}]
        for user, assistant in examples(version):
            messages.append({"role": "user", "content": user})
            messages.append({"role": "assistant", "content": assistant})
        reply = self.client.chat.completions.create(
            model=self.model,
            messages=[*messages, {"role": "user", "content": text}],
            temperature=0,
            max_tokens=6,
            extra_body={"grammar": self.grammar} if self.grammar else None,
        )
        return reply.choices[0].message.content or ""


def examples(version: str) -> list[tuple[str, str]]:
    """v1 shows requests as they really come. v2 is the tempting edit: a few short, tidy ones."""
    if version == "v2":
        return [(message, ANSWER.format(team)) for message, team in TIDY_EXAMPLES]
    return [
        (question(message, search(message)), ANSWER.format(team))
        for message, team in MESSY_EXAMPLES[:6] + TIDY_EXAMPLES + MESSY_EXAMPLES[6:]
    ]


def search(message: str) -> list[morphtrace.Chunk]:
    """Return the title of the article that shares most words with the message, if any does."""
    shared = {title: len(stems(message) & stems(text)) for title, text in ARTICLES.items()}
    best = max(shared, key=shared.__getitem__)
    return [morphtrace.Chunk(best.lower(), shared[best], f"See: {best}")] if shared[best] else []


def question(message: str, articles: list[morphtrace.Chunk]) -> str:
    return "".join(f"{article.text}\n" for article in articles) + message


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[a-z]+", text.lower())} - STOP_WORDS
