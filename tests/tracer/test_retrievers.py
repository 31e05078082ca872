"""Each library is imported inside its test, after `init`, as its hook must allow."""

import asyncio

import pytest

import morphtrace
from tests.tracer.servers import content

TEXTS = {"refunds": "Refunds take a week", "shipping": "Shipping is free"}


def embed(text):
    return [1.0, 0.0] if "efund" in text else [0.6, 0.8]


def summary(span):
    found = [
        (each["id"], round(each["score"], 2))
        for each in content(span, "gen_ai.retrieval.documents")
    ]
    attributes = span["attributes"]
    return (
        attributes.get("gen_ai.retrieval.query.text"),
        attributes["gen_ai.retrieval.top_k"],
        found,
    )


def test_langchain(spans):
    from langchain_core.embeddings import Embeddings
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.vectorstores import InMemoryVectorStore

    class Fixed(Embeddings):
        def embed_documents(self, texts):
            return list(map(embed, texts))

        def embed_query(self, text):
            return embed(text)

    class Broken(BaseRetriever):
        def _get_relevant_documents(self, query):
            raise TimeoutError

    store = InMemoryVectorStore.from_texts(list(TEXTS.values()), Fixed(), ids=list(TEXTS))
    retriever = store.as_retriever(search_kwargs={"k": 2})
    assert [document.id for document in retriever.invoke("refund?")] == list(TEXTS)
    asyncio.run(retriever.ainvoke("refund?"))
    (retriever | len).invoke("refund?")
    with pytest.raises(TimeoutError):
        Broken().invoke("refund?")
    *found, broken = spans()
    assert list(map(summary, found)) == [("refund?", 2, [("refunds", 1), ("shipping", 0.6)])] * 3
    assert broken["attributes"]["morphtrace.failure"] == "timeout"


def test_llama_index(spans):
    from llama_index.core import MockEmbedding, VectorStoreIndex
    from llama_index.core.postprocessor import SimilarityPostprocessor
    from llama_index.core.postprocessor.types import BaseNodePostprocessor
    from llama_index.core.schema import TextNode

    class Fixed(MockEmbedding):
        def _get_vector(self):
            return embed("refund")

    class LastRerank(BaseNodePostprocessor):
        top_n: int = 1

        def _postprocess_nodes(self, nodes, query_bundle=None):
            return nodes[-self.top_n :]

    nodes = [TextNode(id_=key, text=text, embedding=embed(text)) for key, text in TEXTS.items()]
    index = VectorStoreIndex(nodes, embed_model=Fixed(2), transformations=[LastRerank])
    retriever = index.as_retriever(similarity_top_k=2)
    found = retriever.retrieve("refund?")
    asyncio.run(retriever.aretrieve("refund?"))
    SimilarityPostprocessor(similarity_cutoff=0.1).postprocess_nodes(found)
    LastRerank().postprocess_nodes(found, query_str="refund?")
    asyncio.run(LastRerank().apostprocess_nodes(found, query_str="refund?"))
    assert [(span["name"], summary(span)) for span in spans()] == [
        *[("retrieval", ("refund?", 2, [("refunds", 1), ("shipping", 0.6)]))] * 2,
        *[("rerank LastRerank", ("refund?", 1, [("shipping", 0.6)]))] * 2,
    ]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_chroma(spans):
    import chromadb

    class Fixed(chromadb.EmbeddingFunction):
        def __call__(self, input):
            return list(map(embed, input))

    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("help", embedding_function=Fixed())
    collection.add(ids=list(TEXTS), documents=list(TEXTS.values()))
    collection.query(query_texts=["refund?", "postage?"], n_results=2)
    collection.query(query_embeddings=embed("refund"), n_results=1)
    found = spans()
    assert list(map(summary, found)) == [
        ("refund?", 2, [("refunds", 0), ("shipping", 0.8)]),
        ("postage?", 2, [("shipping", 0), ("refunds", 0.8)]),
        (None, 1, [("refunds", 0)]),
    ]
    assert {(span["name"], span["parent"]) for span in found} == {("retrieval help", None)}
    assert content(found[0], "gen_ai.retrieval.documents")[0]["content"] == TEXTS["refunds"]


def test_qdrant(spans):
    from qdrant_client import AsyncQdrantClient, QdrantClient, models

    vectors = models.VectorParams(size=2, distance=models.Distance.COSINE)
    points = [
        models.PointStruct(id=number, vector=embed(text), payload={"text": text, "kind": "faq"})
        for number, text in enumerate(TEXTS.values())
    ]
    query = embed("refund")
    client = QdrantClient(":memory:")
    client.create_collection("help", vectors)
    client.upsert("help", points)
    with morphtrace.retrieval("refund?"):  # supplies the text that a vector query lacks
        client.query_points("help", query, limit=1)
    client.query_batch_points("help", [models.QueryRequest(query=query, limit=1)])
    client.query_points_groups("help", "kind", query, limit=1, group_size=1)

    async def search():
        client = AsyncQdrantClient(":memory:")
        await client.create_collection("help", vectors)
        await client.upsert("help", points)
        await client.query_points("help", query, limit=1)

    asyncio.run(search())
    found = spans()
    assert list(map(summary, found)) == [(text, 1, [("0", 1)]) for text in ("refund?", *[None] * 3)]
    assert {span["attributes"]["gen_ai.data_source.id"] for span in found} == {"help"}
