"""Samplers, which turn features into a plan of weighted minibatches."""

# Named, not imported, so that listing them does not load torch. Order sets each one's colour.
SAMPLERS = {
    "uniform": "vardass_engine.sampling.uniform:Uniform",
    "stratified": "vardass_engine.sampling.stratified:Stratified",
}
BASELINE = "uniform"  # what a DataLoader does, and so what the others are compared with
