"""A made-up travel desk, in English and Chinese: the inputs of the soak and the interface table."""
