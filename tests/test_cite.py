"""The docstrings of the public functions, and the papers that they and `cite` give."""

import inspect
import json
import re
from pathlib import Path

import docstring_parser
import pytest
from graphs import H, public_functions

import coterie as co
from coterie.cli.main import main
from coterie.core.papers import papers_of

FUNCTIONS = public_functions()
# These implement no published method.
WITHOUT_PAPERS = {"as_graph", "cite", "load", "read"} | {
    f"plot.{name}" for name in ("comparison", "dendrogram", "embedding", "matrix", "sweep")
}


def keys(result):
    return re.findall(r"^@\w+\{(\w+),", co.cite(result, format="bibtex"), re.M)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_docstrings_give_the_arguments_the_result_and_the_papers(name):
    function = FUNCTIONS[name]
    text = inspect.getdoc(function)
    parsed = docstring_parser.parse(text, docstring_parser.Style.GOOGLE)
    documented = [one.arg_name.lstrip("*") for one in parsed.params]
    assert documented == list(inspect.signature(function).parameters)
    assert parsed.returns.description
    assert ("References:" in text) == (name not in WITHOUT_PAPERS)
    if name not in WITHOUT_PAPERS:
        assert text.partition("References:")[2].split() == co.cite(function).split()


def test_the_bibliography_has_whole_entries_and_only_those_in_use():
    bibliography = json.loads((Path(co.__file__).parent / "core" / "papers.json").read_bytes())
    cited = {paper for function in FUNCTIONS.values() for paper in map(str, papers_of(function))}
    assert len(cited) == len(bibliography)
    for key, entry in bibliography.items():
        assert str(entry["year"]) in key
        assert entry.get("doi") or entry.get("url") or entry["kind"] == "book"


def test_a_paper_as_text_and_as_bibtex():
    result = co.girvan_newman(H)
    assert co.cite(result).splitlines()[0] == (
        "Girvan, M. and Newman, M. E. J. (2002). Community structure in social and biological "
        "networks. Proceedings of the National Academy of Sciences, 99(12), 7821-7826. "
        "https://doi.org/10.1073/pnas.122653799"
    )
    assert co.cite(result, format="bibtex").split("\n\n")[0].splitlines() == [
        "@article{girvan2002,",
        "  author = {Girvan, M. and Newman, M. E. J.},",
        "  title = {{Community structure in social and biological networks}},",
        "  journal = {Proceedings of the National Academy of Sciences},",
        "  year = {2002},",
        "  volume = {99},",
        "  number = {12},",
        "  pages = {7821--7826},",
        "  doi = {10.1073/pnas.122653799},",
        "}",
    ]


def test_the_papers_follow_the_options_that_a_result_records():
    assert keys(co.leiden(H)) == keys("Leiden") == ["traag2019", "newman2004girvan"]
    assert keys(co.leiden(H, objective="cpm")) == ["traag2019", "traag2011"]
    assert keys(co.label_propagation(H)) == ["raghavan2007"]
    assert keys(co.label_propagation(H, mode="semi-sync")) == ["raghavan2007", "cordasco2010"]
    assert keys(co.label_propagation(H, mode="async")) == ["raghavan2007"]
    assert keys(co.embed(H, "pca")) == ["halko2011"]
    assert keys(co.embed(H, "pca").cluster(2)) == ["lloyd1982", "arthur2007", "halko2011"]


def test_every_kind_of_result_has_its_papers():
    from sklearn.cluster import KMeans

    found, tree = co.leiden(H), co.hierarchy(H, max_size=3)
    for result, first in [
        (co.ravasz(H).dendrogram, "ravasz2002"),
        (co.clique_percolation(H), "palla2005"),
        (co.maximal_cliques(H), "bron1973"),
        (tree, "traag2019"),
        (tree.leaves, "traag2019"),
        (co.update(H, found), "traag2019"),
        (co.significance(H, found), "guimera2004"),
        (co.score(H, found), "newman2004girvan"),
        (co.sweep(H), "traag2019"),
        (co.generate.lfr(200)[1], "lancichinetti2008"),
        (co.embed(H, "nmf").cluster(KMeans(2, random_state=0)), "lee1999"),
    ]:
        assert keys(result)[0] == first


def test_saved_results_can_be_cited_unless_they_hold_only_labels(tmp_path, capsys):
    result = co.louvain(H, objective="cpm")
    for name in ("groups.json", "groups.csv"):
        result.save(tmp_path / name)
    assert main(["cite", str(tmp_path / "groups.json"), "--format", "bibtex"]) == 0
    assert capsys.readouterr().out == co.cite(result, format="bibtex") + "\n"
    assert main(["cite", "girvan-newman"]) == 0
    assert capsys.readouterr().out.startswith("Girvan, M.")
    assert main(["cite", str(tmp_path / "groups.csv")]) == 2
    assert "does not record a method" in capsys.readouterr().err
    for wrong in ([0, 0, 1], None, print, "lieden"):
        with pytest.raises(co.CoterieError):
            co.cite(wrong)


def test_the_citation_file_names_this_version():
    text = (Path(__file__).parents[1] / "CITATION.cff").read_text()
    assert f"\nversion: {co.__version__}\n" in text
