"""The report on a run: its tables, and the page that is built from them."""
