"""Text to subwords, and windows of subwords to states."""
