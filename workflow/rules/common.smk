# Load and check the study, and connect the rules to its plan.

import os
import sys
from contextlib import contextmanager
from pathlib import Path

from snakemake.jobs import Job
from snakemake.utils import min_version

from qa.config.load import load_study
from qa.errors import UserError
from qa.paths import PACKAGE, ROOT
from qa.pipeline import layout
from qa.pipeline.job import gpus_per_job
from qa.pipeline.plan import Plan

min_version("9.27")


async def no_outputs(job):
    for output in ():
        yield output


# Recipes hold a digest of each script. Snakemake also checks a script's time, with no setting to stop it,
# so a comment or a reinstall would rerun the stage.
Job.outputs_older_than_script_or_notebook = no_outputs


@contextmanager
def plain_errors():
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")


with plain_errors():
    study = load_study(Path("config.yaml"), config)
plan = Plan(study)
layout.ensure_provenance()
# Scripts read this from the config, since a param would rerun them when it changes.
config["checkpoint_minutes"] = study.checkpoint_minutes
# For envs/qa.post-deploy.sh.
os.environ.update(QA_ROOT=str(ROOT), QA_PACKAGE=str(PACKAGE))
REMOTE_TRANSLATOR = study.augment.translator == "google"
GPUS = gpus_per_job(study.gpus_per_job)
MODEL_THREADS = 2 if GPUS else 8
# Translations side by side use cores better than threads within one, so these get only the cores left over.
TRANSLATIONS = max(1, len(study.augment.pivots) * len(study.data.out_of_domain))
TRANSLATOR_THREADS = min(4, max(1, (workflow.resource_settings.cores or 1) // TRANSLATIONS))


@plain_errors()
def planned(rule, wildcards):
    return plan.job(rule, **dict(wildcards.items()))


def inputs(rule):
    return unpack(lambda wildcards: planned(rule, wildcards)[0])


def recipe(rule):
    return lambda wildcards: planned(rule, wildcards)[1]


def results_of(experiments):
    return lambda wildcards: plain_errors()(plan.results)(experiments)


def tokenizer_threads(wildcards, input):
    return 4 if os.path.exists(input.examples) and os.path.getsize(input.examples) > 1e6 else 1


def growing(first):
    """A resource that doubles each time the job is retried."""
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


wildcard_constraints:
    split="train|val|test",
    trip="(val/)?[^/]+",
    set="[^/]+",
    part="[^/]+",
    run="[^/]+",
    experiment="[^/@]+",
    encoder="[^/]+",
    tokenizer="[^/]+",
    vocabulary="[^/]+",
