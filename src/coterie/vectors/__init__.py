"""Eigenvectors of the matrices of a graph, and clusters of vectors."""
