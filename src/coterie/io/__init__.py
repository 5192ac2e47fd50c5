"""The way in, from files and objects to a `Graph`, and the way out for results."""
