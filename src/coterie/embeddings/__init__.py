"""From a graph to a vector for each node."""
