"""Run folders, and the work that fills them in this process or in a worker."""
