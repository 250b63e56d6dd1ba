"""Several runs as one result: compare, reproduce, sweep and transfer."""
