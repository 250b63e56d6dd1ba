"""Metrics, significance and analyses: plain functions on arrays."""
