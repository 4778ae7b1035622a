"""Every public call has a whole docstring. The examples in them run as doctests."""

import dataclasses
import doctest
import inspect
import re
from pathlib import Path

import pytest

import rankcut as rk

CONSTRUCTED = {"Cut", "File", "Payoff"}
STATISTICAL = [
    "Collection.difference",
    "Collection.differences",
    "Collection.net_benefit_difference",
    "Collection.psi",
    "Collection.verdict",
    "Cut",
    "Evaluation.at",
    "Evaluation.band",
    "Evaluation.calibration",
    "Evaluation.interval",
    "Evaluation.metric",
    "Evaluation.net_benefit",
    "Evaluation.spiegelhalter",
    "Point.interval",
    "Point.validate",
    "builtin_importance",
    "cross_validate",
    "permutation_importance",
    "plot.calibration",
    "plot.ks",
    "plot.net_benefit",
    "plot.roc",
    "quick.permutation_importances",
    "quick.plot_ks",
    "select_features",
]


def public_names():
    """Functions, classes other than errors, and their own methods and properties, by name."""
    found = {name: getattr(rk, name) for name in rk.__all__}
    for module in ("plot", "quick"):
        found |= {f"{module}.{n}": getattr(found[module], n) for n in found[module].__all__}
    for name, function in inspect.getmembers(rk.datasets, inspect.isfunction):
        if function.__module__ == rk.datasets.__name__:
            found[f"datasets.{name}"] = function
    for name, one in list(found.items()):
        if inspect.ismodule(one) or (inspect.isclass(one) and issubclass(one, Exception)):
            del found[name]
        elif inspect.isclass(one):
            for base in (base for base in one.__mro__ if base.__module__.startswith("rankcut")):
                members = vars(base).items()
                found |= {f"{name}.{n}": m for n, m in members if hasattr(m, "__get__")}
    return {name: one for name, one in found.items() if not re.search(r"(^|\.)_", name)}


PUBLIC = public_names()
FUNCTIONS = [name for name, one in PUBLIC.items() if inspect.isfunction(one)]
CLASSES = [name for name, one in PUBLIC.items() if inspect.isclass(one)]


def sections(name):
    parts = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(PUBLIC[name].__doc__), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def described(section):
    """The names in a section that have an indented description under them."""
    heads = re.findall(r"^(\S.*)\n    \S", section, flags=re.M)
    return [name.lstrip("*") for head in heads for name in head.split(" : ")[0].split(", ")]


def test_the_walk_finds_each_kind_of_name():
    assert {"evaluate", "plot.roc", "quick.plot_ks", "datasets.blobs", "Point.predict"} <= {
        *FUNCTIONS
    }
    assert {"Evaluation.n_rows", "Report.html", *CONSTRUCTED} <= PUBLIC.keys()


def test_everything_has_a_summary():
    assert [name for name, one in PUBLIC.items() if not one.__doc__] == []


@pytest.mark.parametrize("name", [*FUNCTIONS, *sorted(CONSTRUCTED)])
def test_each_parameter_is_described_once(name):
    parameters = inspect.signature(PUBLIC[name]).parameters.keys() - {"self"}
    assert sorted(described(sections(name).get("Parameters", ""))) == sorted(parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_is_returned_is_described(name):
    assert described(sections(name).get("Returns", ""))


@pytest.mark.parametrize("name", sorted({*CLASSES} - CONSTRUCTED))
def test_results_list_their_attributes(name):
    listed, result = described(sections(name).get("Attributes", "")), PUBLIC[name]
    fields = dataclasses.fields(result) if dataclasses.is_dataclass(result) else ()
    assert listed
    assert [field.name for field in fields if field.name not in listed] == []


@pytest.mark.parametrize("name", [*FUNCTIONS, *CLASSES])
def test_there_is_an_example_with_its_imports(name):
    examples = doctest.DocTestParser().get_examples(sections(name).get("Examples", ""))
    code = "".join(example.source for example in examples)
    assert "import rankcut as rk" in code
    assert "getfixture" not in code  # pytest's, and so missing when the example is pasted


@pytest.mark.parametrize("name", STATISTICAL)
def test_statistical_calls_cite_their_sources(name):
    sources = re.split(r"\n(?! )", sections(name).get("References", "").strip())
    assert [one for one in sources if not re.match(r"- [^(]+ \(\d{4}\)\.", one)] == []


def test_the_api_page_has_every_function_and_class():
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    listed = re.findall(r"^::: rankcut\.(\w+)$", page, flags=re.M)
    assert {name.split(".")[0] for name in PUBLIC} - {*listed} == set()
