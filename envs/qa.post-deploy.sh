#!/usr/bin/env bash
# Snakemake runs a copy of this inside the new environment. The Snakefile exports QA_ROOT and QA_PACKAGE.
set -euo pipefail
python -m pip install --quiet --requirement "$QA_ROOT/envs/requirements.txt"
# A link, not a copy: jobs must run the code whose digest is in their recipe.
ln -s "$QA_PACKAGE" "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/qa"
