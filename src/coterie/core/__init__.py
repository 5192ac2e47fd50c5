"""Graphs and results as plain, immutable data."""
