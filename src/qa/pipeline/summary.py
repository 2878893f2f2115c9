"""Print result files as a short table: python -m qa.pipeline.summary RESULT..."""

import sys

from qa.files import read_json

if __name__ == "__main__":
    print(f"\n{'':24}{'F1':>7}{'EM':>7}{'questions':>11}")
    for result in map(read_json, sys.argv[1:]):
        rows = {f"{result['experiment']} ({result['split']})": result} | {
            f"  {k}": v for k, v in result["sets"].items()
        }
        for name, scores in rows.items():
            figures = "".join(
                "      -" if scores[key] is None else f"{scores[key]:7.1f}" for key in ("f1", "exact_match")
            )
            print(f"{name:24}{figures}{scores['questions']:11}")
