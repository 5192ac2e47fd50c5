"""Compilation, threads, random streams and progress. Nothing here knows about graphs."""
