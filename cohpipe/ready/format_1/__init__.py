"""Scorer files of format 1, and the runs trained on their verdicts, score as they always did."""
