"""How each API's JSON bodies map to span attributes. Plain dicts only: no SDK is imported."""
