"""Edits that keep a text's meaning."""
