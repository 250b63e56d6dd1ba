"""The HTTP service and its page: a request in, one library call, JSON or HTML out."""
