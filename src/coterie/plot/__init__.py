"""Matplotlib pictures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from coterie.plot.adjacency import matrix
from coterie.plot.network import graph
from coterie.plot.scores import comparison, sweep
from coterie.plot.tree import dendrogram
from coterie.plot.vectors import embedding

__all__ = ["comparison", "dendrogram", "embedding", "graph", "matrix", "sweep"]
