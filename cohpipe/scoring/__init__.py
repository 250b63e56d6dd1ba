"""Scoring and explaining new texts."""
