"""The report on a run, from its figures to its page."""
