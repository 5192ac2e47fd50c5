"""The code length of a partition under the map equation."""

import math

from coterie.core.options import check_unsigned
from coterie.core.public import public
from coterie.engine.objectives.flow import flow_level
from coterie.engine.objectives.map_equation import code_length_bits
from coterie.io.objects.convert import GraphLike, as_graph
from coterie.io.partitions.labels import PartitionLike, as_labels
from coterie.runtime.threads import Team


@public(cites=["rosvall2008", "lambiotte2012"])
def code_length(graph: GraphLike, partition: PartitionLike) -> float:
    """Return the code length of a partition under the two-level map equation.

    A random walk on the graph is described with an index code book, which names the community that
    the walk enters, and with one code book for each community, which names its nodes and its exit.
    The mean length of the description for each step is:

        L = q * H(Q) + sum over communities c of p_c * H(P_c)

    Here q is the rate at which the walk enters communities, and p_c is the rate at which it visits
    the nodes of c or leaves c. H(Q) and H(P_c) are the entropies of the code books. A shorter code
    means better communities, and `infomap` minimises it.

    On a directed graph, the walk teleports to a random arc on 15% of its steps, and those jumps are
    not described. A self-loop counts once, because the walk takes it one way.

    >>> code_length([(0, 1), (2, 3)], [{0, 1}, {2, 3}])
    1.0

    Args:
        graph: The graph, without negative weights.
        partition: The communities.

    Returns:
        The code length in bits for each step, or NaN for a graph without edges.

    Raises:
        CoterieError: If the graph is signed, or the partition does not fit its nodes.
    """
    graph = as_graph(graph)
    check_unsigned(graph.signed, "code_length")
    labels = as_labels(graph, partition)
    if not graph.total_weight:
        return math.nan
    with Team() as team:
        return code_length_bits(team, flow_level(graph), labels)
