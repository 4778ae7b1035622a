"""Run the named studies, or all, and print each one's table."""

import argparse
import importlib
import pkgutil

import studies

parser = argparse.ArgumentParser(prog="python -m studies", description=__doc__)
parser.add_argument("names", nargs="*", help="such as intervals; all by default")
parser.add_argument("--samples", type=int, default=2000, help="simulated samples per figure")
arguments = parser.parse_args()

found = [m.name for m in pkgutil.iter_modules(studies.__path__) if m.name.startswith("study_")]
for name in [f"study_{name}" for name in arguments.names] or found:
    module = importlib.import_module(f"studies.{name}")
    header, *rows = module.table(arguments.samples)
    print(f"\n## {module.__doc__.splitlines()[0].rstrip('.')}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|", flush=True)
