"""Feature files: a reader for each format, and what turns their tables into a Dataset."""
