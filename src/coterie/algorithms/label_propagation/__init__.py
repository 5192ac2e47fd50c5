"""Label propagation: counting votes, updating nodes, and the orders of a sweep."""
