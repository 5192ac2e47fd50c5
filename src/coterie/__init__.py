"""Find communities in networks.

>>> import coterie as co
>>> len(co.leiden(co.datasets.karate()))
4
"""

from coterie import datasets
from coterie.core.errors import CoterieError
from coterie.core.graph import Graph
from coterie.core.partition import Partition
from coterie.io.convert import as_graph
from coterie.io.read import read
from coterie.io.results import load
from coterie.measures.modularity import modularity
from coterie.methods.leiden import leiden
from coterie.methods.louvain import louvain
from coterie.methods.registry import METHODS, detect

__version__ = "0.1.0"

__all__ = [
    "METHODS",
    "CoterieError",
    "Graph",
    "Partition",
    "as_graph",
    "datasets",
    "detect",
    "leiden",
    "load",
    "louvain",
    "modularity",
    "read",
]
