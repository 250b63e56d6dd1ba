"""The cached steps, their plan and their keys."""
