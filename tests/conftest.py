import logging
import os

# Before torch loads: the tests run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_configure(config):
    if config.option.markexpr != "gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Maps a family's name to a folder with a tiny random model of it."""
    from tiny import save_encoder

    root, made = tmp_path_factory.mktemp("encoders"), {}

    def get(family="distilbert"):
        if family not in made:
            made[family] = save_encoder(family, root / family)
        return made[family]

    return get


@pytest.fixture
def qa(capfd):
    """Runs the command in this process, and returns its status, stdout and stderr."""
    from qa.cli import main

    def run(*arguments):
        capfd.readouterr()
        return main([str(argument) for argument in arguments]), *capfd.readouterr()

    yield run
    # The command's handler writes to a stream that pytest is about to close.
    logging.getLogger("qa").handlers.clear()
    logging.getLogger("qa").setLevel(logging.NOTSET)
