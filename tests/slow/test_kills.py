"""Kill the sample's training again and again: `make test-kills`."""

import os
import random
import shutil
import signal
import time

import pytest

from qa.files import digest_path

pytestmark = pytest.mark.slow
KILLS_EACH = 10


def weights(folder):
    return {file.relative_to(folder): digest_path(file) for file in folder.rglob("*.safetensors")}


def wait_for_a_random_moment(process, entry, dice):
    """Counted in checkpoints and not in seconds, so that a slow machine gets as far as a fast one."""

    def written():
        return [file.stat().st_mtime_ns for file in entry.glob("work/checkpoint.safetensors")]

    for _ in range(dice.randrange(3)):
        before = written()
        while process.poll() is None and written() in (before, []):
            time.sleep(0.05)
    time.sleep(dice.uniform(0, 3))


@pytest.mark.parametrize("name", ["dat_aug", "moe"])
def test_kills_at_random_moments(local, tmp_path, name):
    study, target, dice = local.copy(tmp_path / "study"), f"results/trained/{name}", random.Random(name)
    # A checkpoint after every step, so that many kills land in the middle of writing one.
    study.set("checkpoint_minutes", 0)
    entry = study.folder / "results/store" / study.json(f"{target}/qa.json")["stored"]
    log, kills, resumed = study.folder / f"results/logs/train/{name}.log", 0, 0
    while kills < KILLS_EACH:
        shutil.rmtree(entry)
        shutil.rmtree(study.folder / target)
        while True:
            log.unlink(missing_ok=True)
            with study.start(target, "--rerun-incomplete", start_new_session=True) as process:
                while process.poll() is None and not (log.exists() and "steps on" in log.read_text()):
                    time.sleep(0.05)
                resumed += log.exists() and "resuming after" in log.read_text()
                if kills < KILLS_EACH:
                    wait_for_a_random_moment(process, entry, dice)
                if kills == KILLS_EACH or process.poll() is not None:
                    output = process.communicate()[0]
                    assert process.returncode == 0, output
                    break
                os.killpg(process.pid, signal.SIGKILL)
            kills += 1
            study.run("--unlock")
        assert weights(study.folder / target) == weights(local.folder / target)
    assert resumed >= KILLS_EACH // 2
