"""Partitions of a domain from which one weighted draw each gives a precise minibatch."""

# Algorithm 1 and its ablations, as (uses the kernel, weights by stratum size).
KMEANS_VARIANTS = {
    "paper": (True, True),
    "kernel-kmeans": (True, False),
    "weighted-kmeans": (False, True),
    "kmeans": (False, False),
}
METHODS = ("refined", *KMEANS_VARIANTS)
