site_name: Clearwood
site_dir: build/site
hooks: [docs/generate.py]
exclude_docs: |
  *.py
  __pycache__/
extra:
  polyfills: [assets/iframe-worker.js] # by this name, it stops the theme from fetching its own
extra_css: [assets/manual.css]

theme:
  name: material
  font: false
  palette: { primary: teal, accent: teal }
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

plugins:
  - search: { separator: '[\s\-_.,:=()"]+' } # so that "special values" finds special_values
  - offline
  - mkdocstrings:
      handlers:
        python:
          options:
            force_inspection: true # the estimators' signatures and docstrings are made on import
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warnings: false }
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

validation:
  omitted_files: warn
  anchors: warn

nav:
  - Clearwood: index.md
  - Tutorial: tutorial.md
  - own-card.md
  - python.md
  - Prepare: [data.md, text.md, checks.md, choosing.md]
  - Fit: [trees.md, scorecards.md, additive.md, other-learners.md, imbalance.md, clusters.md]
  - Judge: [analysis.md, evaluation.md, reports.md, review.md, steps.md]
  - Put to use: [workbench.md, editing.md, decisions.md, explanations.md, exports.md, validation.md]
  - Look up:
      - reference.md
      - docstrings.md
      - methods.md
      - files.md
      - export-formats.md
      - model-format.md
      - benchmarks.md
      - architecture.md
      - CHANGELOG.md
