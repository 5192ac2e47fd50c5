"""From a graph and a partition to numbers."""
