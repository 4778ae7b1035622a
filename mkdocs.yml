site_name: rankcut
site_description: Judge binary classifiers, with uncertainty.
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false

nav:
  - Tutorial: index.md
  - Guides:
      - Validate a scorecard: guides/scorecard.md
      - Validate a clinical model: guides/clinical.md
      - Run a fraud queue: guides/fraud.md
      - Monitor a live model: guides/monitoring.md
      - Develop a model: guides/development.md
      - Recipes: recipes.md
      - Coming from: coming-from.md
  - Reference:
      - Metrics and rules: metrics.md
      - Cuts and money: cuts.md
      - Scorecards, grades and logits: scores.md
      - Models and segments: comparing.md
      - Periods and groups: monitoring.md
      - Features: features.md
      - Slices, classes and training: modelling.md
      - Gallery: gallery.md
      - The report: report.md
      - The command: command.md
      - Files and big data: data.md
      - API: api.md
  - Methods:
      - Intervals and tests: intervals.md
      - Coverage: coverage.md
      - Benchmarks: benchmarks.md

markdown_extensions:
  - pymdownx.superfences

validation:
  anchors: warn
  omitted_files: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
            extensions: [docs/grouped_parameters.py]
            filters: ["!^_"]
            members_order: source
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
