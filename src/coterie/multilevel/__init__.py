"""Move, refine, aggregate: the one engine behind the modularity methods."""
