"""The operators' rules for Chinese."""
