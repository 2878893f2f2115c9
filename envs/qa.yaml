# The main environment, for `snakemake --sdm conda`. qa.post-deploy.sh fills it from requirements.txt.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
