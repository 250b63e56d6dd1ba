"""Checking documents as a linter does: which files, which sections, and each fault's place."""
