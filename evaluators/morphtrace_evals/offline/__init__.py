"""Scores for extraction, retrieval and answers on a fixed set of cases."""
