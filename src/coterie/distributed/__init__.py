"""Graphs too large for one machine, on a Dask cluster. It comes with the `distributed` extra."""

from coterie.distributed.methods import label_propagation, leiden, louvain, modularity

__all__ = ["label_propagation", "leiden", "louvain", "modularity"]
