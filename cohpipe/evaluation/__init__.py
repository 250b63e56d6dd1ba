"""Metrics and significance: plain functions on arrays."""
