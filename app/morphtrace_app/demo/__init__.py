"""The whole loop on a real local model."""
