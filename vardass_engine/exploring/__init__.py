"""What the strata explorer and the variance lab show, apart from how they draw it."""
