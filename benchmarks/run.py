"""Time this project and its peers on the same questions, and print the ratios.

Every time is that of a whole process, start-up included. Run it on a quiet machine.
"""

import json
from pathlib import Path
from statistics import fmean

import pyarrow.parquet as pq
import torch
from bench import PRETRAINED, Bench, Timing, command_line, run_parts

from qa.data.split import sample
from qa.evaluate.metrics import grade
from qa.export import MOST_QUESTIONS
from qa.hardware import pick_device, pick_dtype

TUNED = "distilbert/distilbert-base-cased-distilled-squad"
TRANSLATOR = "google/flan-t5-base"
PEERS = Path(__file__).with_name("peers.py")
STAGES = ("train", "predict", "translate", "tokenize", "latency")
TRAINERS = ("stock", "tuned", "compiled", "graphed")


class Benchmark(Bench):
    def train(self) -> None:
        questions = self.questions(self.options.questions)
        # The same questions as two domains, for the adversary.
        sets = {"whole": questions, "odd": questions[::2], "even": questions[1::2]}
        experiments = {
            "baseline": {"encoder": self.options.encoder, "epochs": 1, "train_on": ["whole"]},
            "dat": {"train_on": ["odd", "even"]},
            "full": {"extends": "baseline", "precision": "fp32"},
        }
        self.study(sets, experiments=experiments)
        self.snakemake("results/trained/baseline", "results/trained/dat", "--omit-from", "train")
        (windows,) = self.folder.glob("results/windows/*/whole/train.parquet")
        lengths = [len(ids) for ids in pq.read_table(windows)["input_ids"].to_pylist()]
        ours = self.snakemake("results/trained/baseline")
        self.row(f"Train one epoch: {len(lengths)} windows, {sum(lengths):,} tokens", ours)
        self.row("with the adversary", self.snakemake("results/trained/dat"), ours)
        if self.options.fp32:
            self.row("in fp32", self.snakemake("results/trained/full"), ours)
        for variant in self.options.trainers:
            self.row(
                f"Trainer, {variant}", self.peer("train", self.options.encoder, variant, windows, self.folder), ours
            )
        rate, layers, width = json.loads(self.peer("multiply", self.options.encoder).output)
        work = sum(6 * layers * (12 * width**2 * n + 2 * width * n**2) for n in lengths)
        print(f"| share of the {rate / 1e9:.0f} GFLOP/s of a matrix product | | | {work / ours.seconds / rate:.0%} |")

    def predict(self) -> None:
        path = self.write("asked", asked := self.questions(self.options.questions * 2))

        def f1(timing: Timing) -> str:
            texts = json.loads(timing.output)
            grades = (grade(texts.get(f"asked{i}"), e.references, True) for i, e in enumerate(asked))
            return f"F1 {100 * fmean(own.f1 for own in grades):.1f}"

        ours = self.time("-m", "qa", "predict", "--model", self.options.reader, path)
        self.row(f"Predict {len(asked)} questions ({f1(ours)})", ours)
        # Compiling takes longer than the model does here.
        for variant in (own for own in self.options.trainers if own in ("stock", "tuned")):
            theirs = self.peer("predict", self.options.reader, variant, path, self.folder)
            self.row(f"Trainer, {variant} ({f1(theirs)})", theirs, ours)
        if pick_device().type != "cpu":
            return
        # Both are shrunk on other questions than those that are timed.
        others = self.write("others", sample(sorted(set(self.examples) - set(asked)) or asked, MOST_QUESTIONS, 0))
        self.peer("convert", self.options.reader, others, self.folder)
        check = self.time("-m", "qa", "export", self.options.reader, self.folder / "small", "--data", others)
        exported = "exported in {scheme}, which its check puts at {f1_change:+} F1".format(**json.loads(check.output))
        one = self.write("one", asked[:1])
        for file, label in ((one, "From a cold start to one answer"), (path, f"Predict {len(asked)}, {exported}")):
            # The first start of each fills its cache.
            for _ in range(2 if file == one else 1):
                ours = self.time("-m", "qa", "predict", "--model", self.folder / "small", file)
                peers = {variant: self.peer("serve", variant, file, self.folder) for variant in ("float", "int8")}
            self.row(label + f" ({f1(ours)})" * (file == path), ours)
            for variant, theirs in peers.items():
                self.row(f"OpenVINO, {variant}" + f" ({f1(theirs)})" * (file == path), theirs, ours)

    def translate(self) -> None:
        for passages, repeats in ((8, 1), (1, 10)):
            name = f"repeats_{repeats}"
            augment = {"model": self.options.translator, "pivots": ["de"], "repeats": repeats}
            self.study({name: self.questions(passages)}, augment=augment)
            self.snakemake(target := f"results/translations/{name}/de.json", "--omit-from", "translate")
            ours = self.snakemake(target)
            sentences = len(json.loads((self.folder / target).read_text())["sentences"])
            self.row(f"Backtranslate {sentences} sentences × {repeats}", ours)
            self.row("generate", self.peer("translate", self.options.translator, self.folder / target, repeats), ours)

    def tokenize(self) -> None:
        copies = self.copies(80_000)
        self.study({"many": copies}, experiments={"baseline": {"encoder": self.options.encoder}})
        self.snakemake("results/trained/baseline", "--omit-from", "tokenize")
        ours = self.snakemake("results/trained/baseline", "--omit-from", "train")
        self.row(f"Tokenize {len(copies):,} questions to Parquet", ours)
        examples = self.folder / "results/examples/many/train.parquet"
        self.row("datasets.map", self.peer("tokenize", self.options.encoder, examples, self.folder), ours)

    def latency(self) -> None:
        stock, ours = (
            Timing(seconds, 0, "") for seconds in json.loads(self.peer("latency", self.options.reader).output)
        )
        self.row("One short question, model loaded", ours)
        self.row("the stock forward pass alone", stock, ours)

    def peer(self, *arguments: object) -> Timing:
        return self.time(PEERS, *arguments)

    def row(self, label: str, timing: Timing, ours: Timing | None = None) -> None:
        ratio = f"{timing.seconds / ours.seconds:.2f}" if ours else ""
        memory = f"{timing.megabytes:.0f}" if timing.megabytes else ""
        print(f"| {label if ours else f'**{label}**'} | {timing.seconds:.3g} | {memory} | {ratio} |", flush=True)


def main() -> None:
    parser = command_line(__doc__, STAGES)
    # A GPU needs this many for start-up not to decide; two cores stay under half an hour.
    gpu = (device := pick_device()).type == "cuda"
    questions = 50_000 if gpu else 160 if pick_dtype("auto", device) == torch.float32 else 400
    parser.add_argument("--questions", type=int, default=questions, help="to train on; twice as many are predicted")
    parser.add_argument("--fp32", action="store_true", help="also train in fp32, as a CPU without bf16 would")
    parser.add_argument("--trainers", nargs="*", choices=TRAINERS, default=TRAINERS[1:] if gpu else TRAINERS[:2])
    for name, default in {"encoder": PRETRAINED, "reader": TUNED, "translator": TRANSLATOR}.items():
        parser.add_argument(f"--{name}", default=default, help="a Hub name or an absolute path; default: %(default)s")
    options = parser.parse_args()
    print(f"{torch.cuda.get_device_name() if gpu else device}, {options.cores} cores, torch {torch.__version__}\n")
    print("| | Seconds | Peak MB | Times ours |\n|---|--:|--:|--:|")
    run_parts(Benchmark, options)


if __name__ == "__main__":
    main()
