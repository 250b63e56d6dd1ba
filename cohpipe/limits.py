"""Sizes past which an input is refused. The New York Times' longest article has some 80,000
characters."""

DOCUMENT_CHARACTERS = 2_000_000
DOCUMENT_SENTENCES = 50_000
NESTING_DEPTH = 64
ARCHIVE_BYTES = 4 * 2**30
ARCHIVE_EXPANSION = 200  # unpacked size over packed size, checked past the first megabytes
