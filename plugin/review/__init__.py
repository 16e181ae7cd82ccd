"""A review's files and state: the patches, their verdicts, and the samples. It has no widgets."""
