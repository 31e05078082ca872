"""A/B comparison of live traffic."""
