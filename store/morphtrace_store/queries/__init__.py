"""Every question the store answers, each with its SQL."""
