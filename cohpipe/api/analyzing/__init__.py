"""analyze: gathering what the report on a run needs."""
