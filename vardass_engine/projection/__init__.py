"""Two-dimensional maps of features. They only draw the strata, which are built in feature space."""
