"""Run the papers' study with its real numbers of questions, and print each stage's time and memory.

The questions are yours, repeated, and come from a server on loopback. The translator is a toy, and the encoder is
small and random unless you name one, so the scores mean nothing.
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import batched, count, islice
from pathlib import Path
from typing import Any

import pandas as pd
from bench import PRETRAINED
from formats import by_passage, mrqa_question, squad_question

from qa.config.load import load_study
from qa.data.example import Example
from qa.data.read import Use, read_examples
from qa.files import digest_path
from qa.paths import PAPERS, ROOT, SAMPLE, SNAKEFILE

# The questions in each official file.
SIZES = {
    "squad": {"train": 86_588, "val": 10_507},
    "newsqa": {"train": 74_160, "val": 4_212},
    "nat_questions": {"train": 104_071, "val": 12_836},
    "duorc": {"file": 1_501},
    "race": {"file": 674},
    "relation_extraction": {"file": 2_948},
    "squad2": {"train": 130_319, "file": 11_873},
}
SQUAD2_ARTICLES = 31  # So that the 16 that are named hold half of the file, as they do.


def repeated(examples: list[Example], tag: str, total: int) -> Iterator[Example]:
    """Each copy gets passages and ids of its own."""
    copies = ((copy, example) for copy in count() for example in examples)
    for number, (copy, example) in enumerate(islice(copies, total)):
        yield example._replace(id=f"{tag}{number}", context=f"{example.context} {tag} {copy}")


def write_set(name: str, examples: list[Example], folder: Path) -> dict[str, Path]:
    paths = {}
    for role, total in SIZES[name].items():
        own = list(repeated(examples, f"{name}_{role}", total))
        path = paths[role] = folder / f"{name}.{role}"
        if name == "squad2":
            titles = [*load_study(PAPERS).data.sets[name].split.val, *map(str, range(SQUAD2_ARTICLES))]
            articles = zip(titles, batched(own, -(-total // SQUAD2_ARTICLES), strict=False), strict=False)
            data = [{"title": title, "paragraphs": list(by_passage(rows, squad_question))} for title, rows in articles]
            path.write_text(json.dumps({"data": data}))
        else:
            lines = "\n".join(map(json.dumps, by_passage(own, mrqa_question)))
            path.write_bytes(gzip.compress(lines.encode(), compresslevel=1, mtime=0))
    return paths


def write_vectors(examples: list[Example], path: Path) -> Path:
    numbers = " ".join(f"{i % 7 / 10 - 0.3:.2f}" for i in range(300))
    with zipfile.ZipFile(path, "w") as archive:
        words = {word for example in examples for word in example.context.split()}
        archive.writestr(zipfile.ZipInfo("vectors.txt"), "".join(f"{word} {numbers}\n" for word in sorted(words)))
    return path


def write_encoder(folder: Path, tokenizer: str) -> str:
    from transformers import AutoConfig, AutoModelForQuestionAnswering, AutoTokenizer, set_seed

    set_seed(0)
    config = AutoConfig.from_pretrained(tokenizer, n_layers=1, dim=16, hidden_dim=16, n_heads=1)
    for part in (AutoModelForQuestionAnswering.from_config(config), AutoTokenizer.from_pretrained(tokenizer)):
        part.save_pretrained(folder)
    return str(folder)


def write_study(options: argparse.Namespace, served: Path, address: str) -> None:
    def source(path: Path) -> dict[str, str]:
        return {"url": f"{address}/{path.name}", "sha256": digest_path(path)}

    files = dict(pair.split("=", 1) for pair in options.data)
    files = {"squad2": SAMPLE / "data/nature.json"} | files
    data: dict[str, Any] = load_study(PAPERS).data.model_dump(exclude_none=True)
    for own in (own for group in data.values() for own in group):
        examples = read_examples(files.get(own["name"], SAMPLE / "data/encyclopedia.json"), Use.TRAIN)
        own |= {role: source(path) for role, path in write_set(own["name"], examples, served).items()}
    encoder = options.encoder or write_encoder(options.folder / "encoder", options.tokenizer)
    config = {
        "data": data,
        "augment": {"translator": "translators:Shuffler"},
        "defaults": {"encoder": encoder, "max_steps": options.steps},
        "experiments": {
            "bert": {"encoder": encoder},
            "bidaf": {"vectors": source(write_vectors(examples, served / "vectors.zip"))},
        },
    }
    shutil.copy(ROOT / "tests/translators.py", options.folder)
    (options.folder / "config.yaml").write_text(json.dumps(config, indent=1))


def print_stages(folder: Path) -> None:
    print("| Stage | Jobs | Seconds in all | Longest | Peak MB |\n|---|--:|--:|--:|--:|")
    for place in sorted(folder.glob("results/timings/*")):
        paths = [place] if place.is_file() else place.rglob("*.tsv")
        jobs = pd.concat(pd.read_csv(path, sep="\t", na_values=["-"]) for path in paths)
        figures = (len(jobs), jobs["s"].sum(), jobs["s"].max(), jobs["max_rss"].max())
        print(f"| `{place.stem}` |" + "".join(f" {figure:,.0f} |" for figure in figures))


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for the study; a second call resumes")
    parser.add_argument("data", nargs="*", metavar="SET=FILE", help=f"for {', '.join(SIZES)}; default: the sample's")
    parser.add_argument("--targets", nargs="+", default=["papers", "results/report.html"])
    parser.add_argument("--steps", type=int, help="end each training after this many; default: all its epochs")
    parser.add_argument("--encoder", help="a Hub name or a folder")
    parser.add_argument("--tokenizer", default=PRETRAINED, help="the DistilBERT that the small encoder is cut from")
    parser.add_argument("--cores", default="2")
    options = parser.parse_args()
    (served := options.folder / "served").mkdir(parents=True, exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_study(options, served, f"http://127.0.0.1:{server.server_port}")
        start = time.monotonic()
        command = ["-s", SNAKEFILE, "-d", options.folder, *options.targets, "--cores", options.cores]
        quietly = ["--rerun-incomplete", "--keep-going", "--quiet", "all"]
        status = subprocess.call([sys.executable, "-m", "snakemake", *command, *quietly])
        print(f"{time.monotonic() - start:,.0f} s")
    print_stages(options.folder)
    sys.exit(status)


if __name__ == "__main__":
    main()
