"""Receive anyone's spans, keep them in ClickHouse, and answer typed queries."""
