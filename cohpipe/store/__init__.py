"""The cache: keys and immutable shards."""
