"""The VaRDASS engine."""
