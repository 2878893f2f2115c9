"""Each job's recipe and key.

A key covers a job's settings, its code and the keys of its inputs, so it needs no output to exist.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

from qa.config.schema import Study
from qa.data.read import referenced_documents
from qa.files import digest, digest_path
from qa.pipeline.code import Code, code_of
from qa.pipeline.runs import Run
from qa.pipeline.stage import Needs, Stage


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.needs, self.key = cache(self._needs), cache(self._key)
        self.run = cache(lambda name: Run.named(study, name))
        # A user's file is no input to Snakemake, since its time says nothing. Its digest is a setting.
        self.digest, self.documents = cache(digest_path), cache(referenced_documents)

    def code(self, stage: Stage) -> Code:
        needs = self.needs(stage)
        return code_of((stage.__module__, type(stage).__name__), tuple(needs.modules), tuple(needs.skip))

    def recipe(self, stage: Stage) -> dict[str, Any]:
        """What a job does, whatever it is done to."""
        return {"settings": self.needs(stage).settings, "code": self.code(stage).digests}

    def graph(self, targets: Iterable[Stage]) -> list[Stage]:
        """These jobs, and all that they come after."""
        found = dict.fromkeys(targets)
        for stage in (waiting := list(found)):
            new = [own for own in self.needs(stage).upstream if own not in found]
            found |= dict.fromkeys(new)
            waiting += new
        return list(found)

    def _needs(self, stage: Stage) -> Needs:
        return stage.needs(self)

    def _key(self, stage: Stage) -> str:
        needs = self.needs(stage)
        return digest([str(stage), self.recipe(stage), needs.paths, list(map(self.key, needs.upstream))])
