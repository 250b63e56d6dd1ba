"""Recipes (what the offline stage runs) and protocols (how heads are trained)."""
