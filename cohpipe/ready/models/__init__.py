"""What the kinds of fault share: the evidence on a passage, and the networks that read it."""
