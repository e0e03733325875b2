project:
  type: website
  output-dir: _docs

filters:
  - notes.lua

format:
  html:
    theme: default
    css: styles.css
    toc: true
    code-overflow: scroll # a wrapped line would lose its indentation
    include-after-body: site.html
    html-math-method: katex
    grid:
      body-width: 900px

website:
  title: kdenb
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - index.ipynb
      - section: The book
        contents:
          - 01_bayes.ipynb
          - 02_parametric.ipynb
          - 03_histogram.ipynb
          - 04_kernels.ipynb
          - 05_bias_and_variance.ipynb
          - 06_bandwidths.ipynb
          - 07_real_data.ipynb
          - 08_adaptive.ipynb
          - 09_lattice.ipynb
          - 10_uncertainty.ipynb
          - 11_classifier.ipynb
          - 12_selection.ipynb
          - 13_multivariate.ipynb
          - 14_semi_naive.ipynb
          - notation.ipynb
          - references.ipynb
      - section: Problems
        contents: "problems/*.ipynb"
      - lecturers.ipynb
      - section: Guides
        contents:
          - guides/messy_table.ipynb
          - guides/spam.ipynb
          - guides/densities.ipynb
          - guides/summaries.ipynb
          - guides/comparing.ipynb
          - guides/multivariate.ipynb
          - guides/baseline.ipynb
          - guides/text.ipynb
          - guides/own_family.ipynb
          - guides/streams.ipynb
          - guides/saving.ipynb
      - section: API reference
        href: api.ipynb
        contents:
          - api/densities.ipynb
          - api/multivariate.ipynb
          - api/classifiers.ipynb
          - api/theory.ipynb
          - api/plots.ipynb
          - api/explorers.ipynb
          - api/data.ipynb
      - benchmarks.md
      - contributing.md
      - section: The rest of the source
        contents:
          - src/tour.ipynb
          - src/index.ipynb
          - src/base.ipynb
          - section: Data
            contents: [src/datasets.ipynb, auto: "src/data/*.ipynb"]
          - section: The core
            contents: "src/core/*.ipynb"
          - section: One variable
            contents: "src/density/*.ipynb"
          - section: Bandwidths
            contents: "src/density/bandwidth/*.ipynb"
          - section: The fitted curve
            contents: "src/density/curve/*.ipynb"
          - section: Several variables
            contents: "src/multivariate/*.ipynb"
          - section: Classifiers
            contents: "src/classify/*.ipynb"
          - section: Families
            contents: "src/classify/families/*.ipynb"
          - section: The search
            contents: "src/classify/search/*.ipynb"
          - section: The joint term
            contents: "src/classify/joint/*.ipynb"
          - src/on_dask.ipynb
          - section: Saving
            contents: "src/persist/*.ipynb"
          - section: Older formats
            contents: "src/persist/older/*.ipynb"
          - section: Plots
            contents: "src/plot/*.ipynb"
          - section: Explorers
            contents: "src/explore/*.ipynb"
