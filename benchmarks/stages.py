"""Time what has no peer, on a small input and on one ten times as large.

Every time is that of a whole command or job. Encoders are small and random, so that they hide no other cost.
"""

import random

import pandas as pd
from bench import PRETRAINED, Bench, Timing, command_line, run_parts
from formats import save_all
from transformers import AutoConfig, AutoModelForQuestionAnswering, AutoTokenizer

from qa.config.registry import HEADS
from qa.hub import quiet_transformers

PARTS = ("formats", "jobs", "models", "documents", "commands")
QUESTIONS, TRAINED_ON = (2_000, 20_000), (8, 80)
DOCUMENTS, PASSAGES_EACH = (1_000, 10_000), 8
SEARCH = """
import sys, time
from qa import Documents, Reader
start = time.perf_counter()
documents = Documents.read(sys.argv[1])
read, reader = time.perf_counter() - start, Reader.load("deepset/tinyroberta-squad2")
start = time.perf_counter()
for question in sys.argv[2:]:
    reader.search(question, documents)
print(read, (time.perf_counter() - start) / len(sys.argv[2:]))
"""
DECODERS = ("best", "consensus", "course", "expected_f1")


class Stages(Bench):
    def formats(self) -> None:
        files = [
            {"JSON": self.write(f"flat{len(own)}", own)} | save_all(own, self.folder)
            for own in map(self.copies, QUESTIONS)
        ]
        self.heading("`qa check`", QUESTIONS)
        for name in files[0]:
            self.row(name, *(self.time("-m", "qa", "check", own[name]) for own in files))

    def jobs(self) -> None:
        experiments = {"baseline": {"encoder": self.encoder(1, 16), "max_steps": 1, "checkpoint": "last"}}
        for method in DECODERS:
            experiments[f"by_{method}"] = {"extends": "baseline", "decoder": {"method": method}}
        jobs = {
            "read": "read/many/test",
            "tokenize": "tokenize/*/many/test",
            "predict": "predict/test/baseline",
            **{f"decode, `{method}`": f"decode/test/by_{method}" for method in DECODERS},
            "score": "score/test/by_best",
        }
        again = ["`snakemake`, for the report of those four", "`snakemake`, with nothing to do"]
        columns = []
        for count in QUESTIONS:
            path = str(self.write("many", self.copies(count)))
            self.configure(
                data={"out_of_domain": [{"name": "many", "train": path, "test": path}]},
                defaults={"train_on": ["many"]},
                experiments=experiments,
                report={"experiments": list(experiments)[1:], "splits": ["test"]},
            )
            one_at_a_time = ("--default-resources", "slot=1", "--resources", "slot=1")
            self.snakemake("results/report.html", "--omit-from", "report", *one_at_a_time)
            columns.append([*map(self.job, jobs.values()), *(self.snakemake("results/report.html") for _ in again)])
        self.heading("Job", QUESTIONS)
        for label, *timings in zip([*jobs, *again], *columns, strict=True):
            self.row(label, *timings)

    def models(self) -> None:
        base = {"encoder": self.encoder(2, 768), "epochs": 1, "checkpoint": "last", "train_on": ["few"]}
        experiments = {f"with_{head}": base | {"head": head} for head in HEADS}
        members = {f"member_{name}": base | {"max_steps": 1, "train_on": [name]} for name in "abc"}
        experiments["mixture"] = base | {"experts": list(members)}
        experiments["bidaf"] = {"vectors": None, "epochs": 1, "checkpoint": "last", "train_on": ["few"]}
        columns = []
        for count in TRAINED_ON:
            sets = {"few": self.questions(count)} | dict.fromkeys("abc", self.questions(1))
            self.study(sets, experiments=experiments | members)
            self.snakemake(*(f"results/trained/{name}" for name in experiments))
            columns.append([self.job(f"train/{name}") for name in experiments])
        self.heading("Train one epoch", TRAINED_ON)
        for name, *timings in zip(experiments, *columns, strict=True):
            self.row(f"`{name.removeprefix('with_')}`", *timings)

    def documents(self) -> None:
        texts, asked = sorted({example.context for example in self.examples}), [e.question for e in self.questions(20)]
        (questions := self.folder / "questions.txt").write_text(asked[0])
        model, dice, columns = ("--model", self.encoder(1, 16)), random.Random(0), []
        for count in DOCUMENTS:
            (folder := self.folder / str(count)).mkdir()
            for number in range(count):
                (folder / f"{number}.txt").write_text("\n\n".join(dice.choices(texts, k=PASSAGES_EACH)))
            python = self.time("-c", SEARCH, folder, *asked)
            columns.append(
                [
                    *(python._replace(seconds=float(seconds)) for seconds in python.output.split()),
                    self.time("-m", "qa", "ask", asked[0], folder, *model),
                    self.time("-m", "qa", "extract", questions, folder, "-o", f"{folder}.xlsx", *model),
                ]
            )
        size = sum(file.stat().st_size for file in folder.iterdir()) / count / 1000
        self.heading(f"Documents of {size:.1f} kB", DOCUMENTS, "documents")
        labels = ("`Documents.read`", "`Reader.search` with tinyroberta, a question", "`qa ask`", "`qa extract`")
        for label, *timings in zip(labels, *columns, strict=True):
            self.row(label, *timings)

    def commands(self) -> None:
        path, model = self.write("one", self.questions(1)), self.encoder(1, 16)
        (predictions := self.folder / "predictions.json").write_text('{"one0": ""}')
        commands = [
            ["--help"],
            ["init", self.folder / "study"],
            ["check", path],
            ["score", path, predictions],
            ["predict", "--model", model, path],
            ["ask", "--model", model, "Who?", predictions],
        ]
        print("\n| Start-up | Seconds | MB |\n|---|--:|--:|")
        for command in commands:
            self.row(f"`qa {command[0]}`", self.time("-m", "qa", *command))

    def encoder(self, layers: int, width: int) -> str:
        quiet_transformers()
        sizes = {"n_layers": layers, "dim": width, "hidden_dim": 4 * width, "n_heads": max(width // 64, 1)}
        model = AutoModelForQuestionAnswering.from_config(AutoConfig.from_pretrained(PRETRAINED, **sizes))
        for part in (model, AutoTokenizer.from_pretrained(PRETRAINED)):
            part.save_pretrained(self.folder / "encoder")
        return str(self.folder / "encoder")

    def job(self, pattern: str) -> Timing:
        (path,) = self.folder.glob(f"results/timings/{pattern}.tsv")
        figures = pd.read_csv(path, sep="\t").iloc[0]
        return Timing(figures["s"], figures["max_rss"], "")

    def heading(self, label: str, counts: tuple[int, int], unit: str = "questions") -> None:
        columns = "".join(f" {count:,} {unit}, s | MB |" for count in counts)
        print(f"\n| {label} |{columns}\n|---|--:|--:|--:|--:|")

    def row(self, label: str, *timings: Timing) -> None:
        print(f"| {label} |" + "".join(f" {own.seconds:.1f} | {own.megabytes:.0f} |" for own in timings), flush=True)


if __name__ == "__main__":
    run_parts(Stages, command_line(__doc__, PARTS).parse_args())
