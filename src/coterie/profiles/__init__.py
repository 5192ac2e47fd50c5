"""Say what communities are like: scores for all of them, and a table row for each."""
