"""Score `Reader.search` on labelled questions about long documents: given each one's document, and given them all."""

import argparse
import time
from pathlib import Path
from statistics import fmean

from qa import Documents, Reader
from qa.cli.options import MODEL
from qa.data.documents import Document
from qa.data.read import Use, read_examples
from qa.evaluate.metrics import grade
from qa.hardware import keep_freed_memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions")
    parser.add_argument("others", nargs="*", help="more files of questions, whose documents are searched too")
    parser.add_argument("--model", default=MODEL)
    options = parser.parse_args()
    keep_freed_memory()
    asked = read_examples(options.questions, Use.SCORE)
    texts = sorted({e.context for path in (options.questions, *options.others) for e in read_examples(path, Use.ASK)})
    documents = {text: Document(Path(str(number)), text) for number, text in enumerate(texts)}
    reader, every = Reader.load(options.model, allow_null=False), Documents(documents.values())
    print("| Given | F1 | Seconds |\n|---|--:|--:|")
    for given, pairs in {
        "its document": ((e.question, Documents([documents[e.context]])) for e in asked),
        f"all {len(documents)}": ((e.question, every) for e in asked),
    }.items():
        start, found = time.perf_counter(), zip(reader.search_each(pairs), asked, strict=True)
        f1 = 100 * fmean(grade(own[0].text, e.references, False).f1 for own, e in found)
        print(f"| {given} | {f1:.1f} | {time.perf_counter() - start:.1f} |", flush=True)


if __name__ == "__main__":
    main()
