"""Making a ready scorer. Nothing here is imported to score."""
