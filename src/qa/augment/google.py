"""Google Translate, the study's own translator. This sends the passages to Google."""

import json
import logging
import sqlite3
import subprocess
import time
import venv
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock

from qa.augment import google_worker
from qa.augment.translator import Translator
from qa.config.schema import Translation
from qa.errors import UserError
from qa.files import digest
from qa.paths import STORE

CACHE = STORE / "google.sqlite"
MAX_CHARACTERS = 1000  # A translation may be several times longer, and the service takes 5,000.
ATTEMPTS = 9
LONGEST_WAIT_SECONDS = 600
CODES = {"zh": "zh-cn"}
log = logging.getLogger(__name__)


def install(requirements: Path, folder: Path) -> None:
    venv.create(folder, with_pip=True, symlinks=True)
    command = [f"{folder}/bin/python", "-I", "-m", "pip", "install", "--quiet", "--requirement", str(requirements)]
    if (pip := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise UserError(f"pip could not install {requirements}:\n{pip.stderr.strip()}")


class GoogleTranslator(Translator):
    deterministic = True

    def __init__(self, settings: Translation, folder: Path, threads: int) -> None:
        super().__init__(settings, folder, threads)
        assert settings.google
        self.url, self.pause = settings.google.url, settings.google.pause
        command = [str(folder / "bin" / "python"), "-I", google_worker.__file__, self.url]
        # It ends by itself when this process does, since its input closes.
        self.worker: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.languages = self._reply()

    def knows(self, language: str) -> bool:
        return CODES.get(language, language) in self.languages

    def fits(self, sentence: str) -> bool:
        return len(sentence) <= MAX_CHARACTERS

    def translate(self, sentences: Sequence[str], source: str, target: str, seed: int) -> list[str]:
        translations = []
        # One job at a time, since the rate limit is on the machine, not the job.
        with FileLock(f"{CACHE}.lock"), closing(sqlite3.connect(CACHE, isolation_level=None)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS translations_v2 (request TEXT PRIMARY KEY, text TEXT)")
            for sentence in sentences:
                request = [sentence, CODES.get(source, source), CODES.get(target, target)]
                key = digest([self.url, request])
                if not (row := cache.execute("SELECT text FROM translations_v2 WHERE request = ?", [key]).fetchone()):
                    row = [self._ask(request)]
                    if row[0]:
                        cache.execute("INSERT INTO translations_v2 VALUES (?, ?)", [key, row[0]])
                translations.append(row[0])
        return translations

    def _ask(self, request: list[str]) -> str:
        wait = self.pause
        for attempt in range(1, ATTEMPTS + 1):
            time.sleep(wait)
            print(json.dumps(request), file=self.worker.stdin, flush=True)
            if "text" in (reply := self._reply()):
                return str(reply["text"]).strip()
            # Some answers, such as those with two genders, have a form that googletrans cannot read.
            if reply["status"] == 200 and attempt > 1:
                return ""
            if reply["status"] and 400 <= reply["status"] < 500 and reply["status"] != 429:
                break
            asked = int(reply["wait"]) if reply["wait"].isdigit() else 0
            wait = min(max(2 * wait, asked), LONGEST_WAIT_SECONDS)
            log.info("Google Translate failed (%s). Waiting %.1f s.", reply["error"], wait)
        raise UserError(
            f"Google Translate keeps failing ({reply['error']}). What it translated so far is kept: run the "
            "same command later, or raise augment.google.pause."
        )

    def _reply(self) -> Any:
        if not (line := self.worker.stdout.readline()):
            raise UserError("the Google translator's process ended. Delete results/envs to build it again.")
        return json.loads(line)
