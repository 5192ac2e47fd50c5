"""Run one node2vec in its own process, for its peak memory and as PecanPy needs NumPy 1.

Arguments: whose, a file of CSR arrays, the file for the vectors and seconds, and JSON options.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def _coterie(path: str, **options: Any) -> Callable[[], Any]:
    from scipy import sparse

    import coterie as co

    arrays = np.load(path)
    graph = co.as_graph(sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"])))
    return lambda: co.embed(graph, **options).vectors


def _pecanpy(path: str, threads: int, p: float, q: float, **sizes: int) -> Callable[[], Any]:
    from pecanpy import pecanpy

    kind = pecanpy.FirstOrderUnweighted if p == q == 1 else pecanpy.SparseOTF
    graph = kind(p=p, q=q, workers=threads, random_state=0)
    graph.read_npz(path, weighted=False, implicit_ids=True)
    return lambda: graph.embed(
        sizes["dimensions"], sizes["num_walks"], sizes["walk_length"], sizes["window"]
    )


def _fastnode2vec(path: str, threads: int, p: float, q: float, **sizes: int) -> Callable[[], Any]:
    from fastnode2vec import Graph, Node2Vec

    arrays = np.load(path)
    nodes, targets = range(len(arrays["indptr"]) - 1), arrays["indices"]
    sources = np.repeat(nodes, np.diff(arrays["indptr"]))
    once = sources < targets
    graph = Graph(zip(sources[once], targets[once], strict=True), False, False, verbose=False)

    def run() -> Any:
        shape = sizes["dimensions"], sizes["walk_length"], sizes["window"]
        model = Node2Vec(graph, *shape, p=p, q=q, workers=threads)
        model.train(epochs=sizes["num_walks"], verbose=False)
        return model.wv.vectors[[model.wv.key_to_index[node] for node in nodes]]

    return run


_CONTENDERS = {"coterie": _coterie, "pecanpy": _pecanpy, "fastnode2vec": _fastnode2vec}

if __name__ == "__main__":
    whose, source, destination, options = sys.argv[1:]
    runner = _CONTENDERS[whose](source, **json.loads(options))
    started = time.perf_counter()
    vectors = runner()
    np.savez(destination, vectors=vectors, seconds=time.perf_counter() - started)
