"""The offline stage: split, parse, encode, pool."""
