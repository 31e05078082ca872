"""Test cases, from files and from traces."""
