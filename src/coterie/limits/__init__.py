"""Leiden within limits: a number of communities, their sizes, and nodes that keep their label."""
