"""Merge groups two at a time, and make a `Dendrogram` of the merges."""
