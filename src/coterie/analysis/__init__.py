"""Judge results by running searches again: against chance, noise and each other."""
