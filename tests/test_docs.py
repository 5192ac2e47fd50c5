import re
from pathlib import Path

import pytest

import coterie as co
from coterie.methods.registry import options_of

ROOT = Path(__file__).parents[1]
EMBEDDING_METHODS = co.node2vec, co.kmeans, co.sdne, co.gnn
EXAMPLES = {
    page.name: "\n".join(blocks)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(EXAMPLES[page], names)
    assert isinstance(names["graph"], co.Graph)


def test_the_tutorial_runs_every_method():
    assert set(co.METHODS) <= set(re.findall(r"co\.(\w+)", EXAMPLES["tutorial.md"]))


@pytest.mark.parametrize(
    ("function", "page"),
    [
        (co.read, "reading"),
        *(
            (method, "embeddings" if method in EMBEDDING_METHODS else "methods")
            for method in co.METHODS.values()
        ),
        (co.hierarchy, "pipelines"),
        (co.report, "showing"),
        (co.random_walks, "embeddings"),
        *((block, "methods") for block in (co.edge_betweenness, co.maximal_cliques)),
        *(
            (judge, "judging")
            for judge in (
                co.score,
                co.describe,
                co.significance,
                co.confidence,
                co.sweep,
                co.compare,
            )
        ),
        *((model, "generating") for model in (co.generate.lfr, co.generate.planted)),
    ],
)
def test_every_option_is_in_the_manual(function, page):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    assert [option for option in options_of(function) if f"`{option}`" not in text] == []
