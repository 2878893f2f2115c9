# For `snakemake --sdm conda`. Snakemake lends each job the `qa` package that it was started with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
