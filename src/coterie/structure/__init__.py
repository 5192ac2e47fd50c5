"""Building blocks that look at paths, cliques and colours."""
