"""The studies' own figures, for the questions that they were measured on."""

from qa.evaluate.report.collect import Contest

# The sha256 of the course's validation files, and the number of questions taken from them.
_ROBUSTNESS = (
    {
        "85195b6200267d1704c46b7998ceb6b857fef40b5670adc89368ea3b390b9a46",
        "32a8f5dbbfd6f676f17012fe52a44b8cf29e2520cc778984283d3125dc59c649",
        "56e76802ddd392971b0411a204504d8727a8736bc3f4accd8e5aa0b5bf880865",
    },
    382,
)
_SQUAD2 = ({"80a5225e94905956a6446d296ca1093975c4d3b3260f1d6c8f68bc2ab77182d8"}, 6078)
_ROBUSTNESS_F1 = {"baseline": 47.098, "moe": 44.870, "expected_f1": 44.706, "aug": 48.04, "dat_aug": 51.17}
_SQUAD2_F1 = {"bidaf": 58.75, "bert": 72.898, "pointer": 52.122, "dynamic_decoder": 75.884, "chunk_ranker": 20.666}


def published_rows(contest: Contest) -> list[dict[str, object]]:
    """Empty unless the contest's questions are the study's."""
    if contest.folded:
        return []
    data = contest.entrants[0].result["data"]
    here = ({data[f"examples/{name}/{contest.split}"]["sha256"] for name in contest.set_names}, len(contest.examples))
    figures = _ROBUSTNESS_F1 if here == _ROBUSTNESS else _SQUAD2_F1 if here == _SQUAD2 else {}
    rows: list[dict[str, object]] = []
    for entrant in contest.entrants:
        if published := figures.get(entrant.name.removesuffix("_paper")):
            # The study's expected-F1 run had its own decoder; its others had the course's.
            course = entrant.result.get("course") if entrant.name != "expected_f1" else None
            ours = (course or entrant.result)["f1"]
            decoder = "course" if course else entrant.result["decoder"]["method"]
            rows.append({"experiment": entrant.name, "published_f1": published, "f1_here": ours, "decoder": decoder})
    return rows
