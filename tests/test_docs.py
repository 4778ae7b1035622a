"""Every example in the manual runs, and every public name is documented."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import rankcut as rk
from rankcut.cli.commands import report
from rankcut.metrics.registry import METRICS
from tests.command import rankcut

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|console|text)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def assert_printed(shown, printed):
    """Each line that the page shows, wherever it was wrapped."""
    said = " ".join(printed.split())
    assert [line for line in shown if line != "..." and " ".join(line.split()) not in said] == []


def run_console(block):
    for step in block.replace("\\\n", "").split("$ rankcut ")[1:]:
        command, *shown = step.splitlines()
        run = rankcut(*shlex.split(command))
        assert run.status == any(line.startswith("Failed") for line in shown), run.err
        assert_printed(shown, run.out)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    subprocess.run(
        [sys.executable, ROOT / "examples/simulate.py", "200000"], cwd=folder, check=True
    )
    return folder


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.filterwarnings("ignore:The average of roc_auc leaves out")
@pytest.mark.parametrize(
    "page", list(filter(blocks, PAGES)), ids=lambda p: f"{p.parent.name}/{p.name}"
)
def test_examples_run_and_print_what_is_shown(page, simulated, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(simulated if page.parent.name == "guides" else tmp_path)
    names = {"__name__": "__main__"}
    for language, block in blocks(page):
        if language == "python":
            capsys.readouterr()
            exec(compile(block, page.name, "exec"), names)
        elif language == "text":
            assert_printed(block.splitlines(), capsys.readouterr().out)
        else:
            run_console(block)


def test_the_manual_lists_every_metric_and_option():
    methods, command = (
        (ROOT / "docs" / n).read_text("utf-8") for n in ("metrics.md", "command.md")
    )
    assert [name for name in METRICS if f"`{name}`" not in methods] == []
    options = [option.opts[-1] for option in report.params[1:]]
    assert [name for name in options if name not in command] == []


def test_editors_see_every_metric_of_a_point():
    at_cut = {
        name for name, metric in METRICS.items() if "cut" in metric.needs and metric.in_summary
    }
    assert at_cut <= set(dir(rk.evaluate([0, 1], [0, 1], payoff=rk.Payoff(tp=1)).at(1)))


def test_adding_a_metric_touches_one_place():
    # In its own process, so that the new metric stays out of this one's registry.
    ((_, block),) = blocks(ROOT / "CONTRIBUTING.md")
    assert subprocess.run([sys.executable, "-c", block]).returncode == 0
