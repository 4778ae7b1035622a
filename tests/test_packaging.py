"""A plain install from a built wheel, away from the checkout, runs the demo and reads a file."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_the_demo(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    uv = sys.executable, "-m", "uv", "--quiet"
    run(*uv, "venv", "--python", sys.executable, "env")
    scripts = tmp_path / "env" / "bin"
    run(*uv, "build", "--wheel", "--python", scripts / "python", "--out-dir", tmp_path, ROOT)
    run(*uv, "pip", "install", "--python", scripts / "python", *tmp_path.glob("*.whl"))

    demo = run(scripts / "rankcut", "demo")
    assert demo.stderr == ""
    found = {
        n: (float(a), float(b))
        for n, a, b in re.findall(r"(feature\d) +(\S+) +(\S+) \(", demo.stdout)
    }
    assert found["feature1"] == pytest.approx((0.38, 0.28), abs=0.05)
    assert found["feature3"] == pytest.approx((0.24, 0), abs=0.03)
    written = {path.name for path in (tmp_path / "rankcut-demo").iterdir()}
    assert {"dashboard.png", "ranked.png", "data.png", "report.html"} <= written

    (tmp_path / "scores.csv").write_text("y,p\n0,0.1\n1,0.4\n0,0.5\n1,0.8\n")
    report = run(
        scripts / "rankcut", "report", "scores.csv", "--label", "y", "--score", "p", "--json"
    )
    assert json.loads(report.stdout)["models"]["p"]["metrics"]["roc_auc"]["value"] == 0.75
