"""Sentence splitters and noun-phrase parsers. `tools` loads them by name."""
