"""The map equation: how briefly a partition lets a random walk be described."""
