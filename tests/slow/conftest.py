import shutil

import pytest
from ruamel.yaml import YAML
from studies import Study

from qa.paths import SAMPLE

TARGETS = ["results/test/dat_aug.json", "results/test/moe.json"]


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    """The sample, with its real models, built on this machine with one thread a job."""
    study = Study(tmp_path_factory.mktemp("local"))
    shutil.copytree(SAMPLE / "data", study.folder / "data")
    study.write(YAML(typ="safe").load(SAMPLE / "config.yaml"))
    study.run(*TARGETS)
    return study
