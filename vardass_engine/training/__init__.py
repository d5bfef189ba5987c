"""Fair comparisons of samplers: the settings, the loop, its metrics and the verdict."""
