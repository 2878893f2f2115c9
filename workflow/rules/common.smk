# Load and check the study.

from snakemake.utils import min_version

from qa.pipeline.rules import WILDCARDS, Rules
from qa.pipeline.stages import all_stages

min_version("9.27")

qa_rules = Rules(workflow, config)


# A submitted job reads this file again on its node, and is told what was decided here.
envvars:
    *qa_rules.VARIABLES,
