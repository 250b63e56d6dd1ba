"""From a text as it was written to its blocks of prose."""
