"""The operators' rules for English."""
