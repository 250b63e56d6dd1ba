"""Rebuilding the shipped ready scorers."""
