"""Folds, the training loop and fine-tuning."""
