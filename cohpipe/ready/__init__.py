"""The ready scorer: what it reads of a text, its network, and how it breaks prose to learn."""
