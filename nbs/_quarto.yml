project:
  type: website
  output-dir: _docs

format:
  html:
    theme: default
    css: styles.css
    toc: true
    code-overflow: wrap
    html-math-method:
      method: katex
      url: /katex/
    grid:
      body-width: 900px

website:
  title: kdenb
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 2
    contents:
      - index.ipynb
      - section: The book
        contents:
          - classify/01_bayes.ipynb
          - classify/02_parametric.ipynb
          - density/03_histogram.ipynb
          - density/04_kernels.ipynb
          - density/05_bias_and_variance.ipynb
          - density/06_bandwidths.ipynb
          - density/07_lattice.ipynb
          - classify/08_classifier.ipynb
          - classify/09_selection.ipynb
      - section: Guides
        contents:
          - guides/densities.ipynb
          - guides/baseline.ipynb
          - guides/text.ipynb
          - guides/own_family.ipynb
          - guides/streams.ipynb
          - guides/saving.ipynb
      - api.ipynb
      - benchmarks.md
      - contributing.md
      - section: The rest of the source
        contents:
          - section: Data
            contents: [datasets.ipynb, auto: "data/*.ipynb"]
          - auto: "density/[a-z]*.ipynb"
          - auto: "classify/[a-z]*.ipynb"
          - section: Saving and Dask
            contents: [auto: "persist/*.ipynb", parallel.ipynb]
          - section: Plots
            contents: "plot/*.ipynb"
          - section: Explorers
            contents: "explore/*.ipynb"
