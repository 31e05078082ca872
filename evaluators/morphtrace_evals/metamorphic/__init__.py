"""The gate: does the answer flip under harmless noise?"""
