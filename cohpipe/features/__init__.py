"""Windows, pooling and foci: functions of tensors, with no files."""
