"""The report, from the real plan of a study and invented results whose verdicts are known."""

import contextlib
import json
import re
import shutil
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from qa.config.load import load_study
from qa.data.example import Example, Span
from qa.data.parquet import write_examples
from qa.evaluate.report import page as report_page
from qa.evaluate.report.collect import collect
from qa.evaluate.report.describe import Facts, describe
from qa.evaluate.report.plots.canvas import Plot
from qa.evaluate.report.published import _ROBUSTNESS
from qa.files import write_json
from qa.pipeline.plan import Plan
from qa.pipeline.stages.report import Report

ATTACK = '<img src=x onerror="window.hacked=1"></script><b>bold</b>'
SIZES = {"duorc": 126, "race": 128, "relations": 128}  # As many as the published study had.
COUNTS = {
    "kept": 80,
    "duplicate": 15,
    "dropped": 5,
    "shared_words": 0.7,
    "answer_sentence_reworded": 60,
    "answer_sentence_left_as_written": 20,
    "unfaithful_sentences_left_as_written": 7,
}


def plan_report(skills, experiments=None, folds=None):
    """The report's recipe, for a study in the working directory."""
    Path("data.csv").write_text("context,question,answer\nA cat.,Who?,cat\n")
    held_out = {"folds": folds} if folds else {"val": "data.csv"}
    config = {
        "data": {
            "in_domain": [{"name": name, "train": "data.csv", "val": "data.csv"} for name in ("news", "wiki")],
            "out_of_domain": [{"name": name, "train": "data.csv"} | held_out for name in SIZES],
        },
        "augment": {"pivots": ["de"]},
        "experiments": experiments or {},
        "report": {"experiments": list(skills)},
    }
    Path("config.yaml").write_text(json.dumps(config))
    return Plan(load_study(Path("config.yaml"))).needs(Report()).settings


def questions(name, per_passage, folds):
    context = "The red cat sat by a dog in {}. " + ATTACK
    return [
        Example(f"{name}{i}", f"Who sat, {i}?", context.format(f"{name}{i // per_passage}"))._replace(
            answers=(Span("red cat", 4),), references=("red cat",), labelled=True, fold=i % folds + 1 if folds else 0
        )
        for i in range(SIZES[name])
    ]


def invent(skills, experiments=None, *, folds=None, per_passage=2, repeated=0, results=None):
    """Writes what the report reads. A skill says, for a seed's number and a question's, whether the answer is right."""
    recipe = plan_report(skills, experiments, folds)
    sets = {name: questions(name, per_passage, folds) for name in SIZES}
    rows = [(name, example) for name, examples in sets.items() for example in examples]
    settings = {own["name"]: own["settings"] for own in recipe["experiments"]}
    for entry in recipe["entries"]:
        name, own = entry["experiment"], settings[entry["experiment"]]
        for path, examples in zip(entry["examples"], sets.values(), strict=True):
            write_examples(examples, path)
        start = 0 if name == "baseline" else 4  # "The red cat" is as right as "red cat".
        for seed, path in enumerate(entry["answers"]):
            right = np.array([skills[name](seed, i) for i in range(len(rows))])
            spans = np.where(right[:, None], [start, 11], [21, 24])
            frame = pd.DataFrame({"set": [row[0] for row in rows], "id": [row[1].id for row in rows]})
            frame["text"] = [row[1].context[a:b] for row, (a, b) in zip(rows, spans, strict=True)]
            frame[["start", "end"]] = spans
            frame["score"] = 0.3 * right + 0.7 * np.random.default_rng(seed).random(len(rows))
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            frame.to_parquet(path)
        hashes = zip(entry["examples"], _ROBUSTNESS[0], strict=True)
        result = {
            "f1": 50.0,
            "settings": own,
            "decoder": own["decoder"] | {"allow_null": False},
            "sets": {key: {"gate": [0.7, 0.3]} if own["experts"] else {} for key in sets},
            "data": {path.removeprefix("results/").removesuffix(".parquet"): {"sha256": sha} for path, sha in hashes},
            "optimistic": [],
            "cross_validated": list(sets) if folds else [],
            "repeated_ids": [example.id for _, example in rows[:repeated]] * (name != "baseline"),
            "seen_in_training": {"questions": 0, "repeated": 0},
        }
        write_json(result | (results or {}).get(name, {}), entry["result"])
    for path, _ in recipe["trained"]:
        curve = [{"step": step, "loss": 9 / step} for step in (10, 20, 30)]
        history = {"curve": curve, "evaluations": [{"step": step, "val_f1": 80 + step / 10} for step in (10, 30)]}
        if "dat" in path:
            history["curve"] = [point | {"discriminator_accuracy": 0.5 + 3 / point["step"]} for point in curve]
            probe = 0.52 if path.endswith("5") else 0.9
            history["domain_accuracy"] = {"discriminator": 0.5, "probe": probe, "chance": 0.5, "windows": 400}
        write_json(history, Path(path, "training.json"))
    for name, _, _, made, originals, counts, refused in recipe["paraphrased"]:
        write_examples(sets[name], originals)
        write_examples(sets[name][:3], made, source_id=[example.id for example in sets[name][:3]])
        write_json(COUNTS, counts)
        write_json([{"question": "Who?", "answer": "sand", "sentence": "It is sand.", "round_trip": ATTACK}], refused)
    return recipe


def right(percent, shift=0):
    return lambda seed, i: (i * 37 + shift + seed) % 100 < percent + seed


def build(recipe):
    report_page.write_report(recipe, Path("results/report.html"), Path("results/report"))
    return Path("results/report.html").resolve()


@pytest.fixture
def words(tmp_path, monkeypatch):
    """Builds a report without its plots, and returns its text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report_page, "contest_plots", lambda *_: [])
    monkeypatch.setattr(report_page, "training_plots", lambda *_: [])
    monkeypatch.setattr(report_page, "stage_graph", lambda _: Plot("", "", ""))

    def make(*arguments, **options):
        html = re.sub(r"<(script|style).*?</\1>", "", build(invent(*arguments, **options)).read_text(), flags=re.S)
        return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())

    return make


def test_a_lead_that_could_be_luck_is_a_guess_with_a_price(words):
    text = words({"baseline": right(50), "originals": right(53, shift=20)})
    assert "The best guess is originals, in results/models/originals, but its lead is too close to call" in text
    more = pd.read_csv("results/report/differences.csv")["more_questions"][0]
    assert more > 382 and f"about {int(float(f'{more:.2g}')):,} more labelled questions would settle it" in text


def test_with_no_gap_the_first_is_kept(words):
    text = words({"baseline": right(50), "originals": right(50)})
    assert "Keep baseline, in results/models/baseline. Nothing was shown to beat it." in text
    assert "too small to be worth more labels" in text


def test_seeds_can_be_the_limit(words):
    skills = {"baseline": right(50), "originals": lambda seed, i: i % 100 < (45, 55, 75)[seed]}
    assert "because the seeds differ too much" in words(skills, {"baseline": {"seeds": [1, 2, 3]}})


def test_answers_from_memory_earn_no_credit(words):
    skills = {"baseline": right(50), "originals": lambda seed, i: i < 100 or right(50)(seed, i)}
    text = words(skills, repeated=100)
    assert "Keep baseline" in text and "Training also asked 100 of these questions" in text
    assert pd.read_csv("results/report/differences.csv")["verdict"][0] == "better"
    fair = pd.read_csv("results/report/differences_without_repeats.csv").loc[0]
    assert fair[["questions", "f1_difference", "verdict"]].tolist() == [282, 0, "too close to call"]
    assert "These scores cannot say which model to use" in words(skills, repeated=382)


def test_a_model_that_trained_on_the_questions_is_never_chosen(words):
    seen = {"optimistic": ["seen in training"], "repeated_ids": [f"race{i}" for i in range(128)]}
    text = words({"baseline": right(50), "originals": right(70), "balanced": right(99)}, results={"balanced": seen})
    assert "Use originals" in text and "not comparable" in text and "Training also asked" not in text


def test_the_decoders_share_of_a_difference_is_named(words):
    text = words({"baseline": right(50), "best": right(70), "expected_f1": right(52)})
    assert "Use best, in results/models/best." in text and "the gap is not training's alone" in text
    assert "best differs from baseline in its weights and also in its decoder (method: consensus" in text
    assert "expected_f1 differs" not in text


def test_folds_make_one_section_and_one_document_is_resampled_by_question(words):
    skills = {"baseline": right(50), "originals": right(70)}
    text = words(skills, folds=5, per_passage=1000)
    assert text.count("Cross-validation: duorc") == 1 and "Test:" not in text and "Validation:" not in text
    assert "The delivered model is trained on all of them" in text and "Use originals" in text
    (contest,), _ = collect(plan_report(skills, folds=5)["entries"])
    assert len(set(contest.units)) == 382


def test_a_users_own_experiments_are_described(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = {
        "stock": {"encoder": "org/model", "epochs": 0},
        "slow": {"extends": "best", "learning_rate": 0.5},
    }
    recipe = plan_report(["stock", "best", "slow", "expected_f1", "dat_aug", "moe"], own)
    said = describe([Facts(**facts) for facts in recipe["experiments"]])
    assert said["stock"] == "`org/model`, with no further training."
    assert said["slow"].startswith("The model of `baseline`, trained further on duorc, race and relations")
    assert said["slow"].endswith("with `learning_rate: 0.5`.")
    assert said["expected_f1"] == "The weights of `baseline`; it answers with the span of highest expected F1."
    assert "(paraphrases) of duorc, race and relations, with an adversary (weight 0.001)" in said["dat_aug"]
    assert said["moe"].startswith("A mixture of `expert_news` and `expert_wiki`")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A report with every view."""
    skills = {"baseline": 50, "dat_aug": 70, "dat": 51, "dat_lambda_5": 20, "moe": 69}
    with contextlib.chdir(tmp_path_factory.mktemp("report")):
        skills = {name: right(percent, shift=10 * (name in ("dat", "moe"))) for name, percent in skills.items()}
        return build(invent(skills, {"baseline": {"seeds": [1, 2, 3]}})).as_uri()


@pytest.fixture(scope="module")
def tab():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page(offline=True)


@pytest.fixture
def page(tab, address):
    events = []
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")
    tab.on("request", lambda request: events.append(request.url))
    tab.on("pageerror", lambda error: events.append(str(error)))
    tab.goto(address)
    yield tab
    assert {event for event in events if not event.startswith("data:")} == {address}


def plot(page, title):
    """The words in a plot, once the browser has drawn it."""
    image = page.get_by_alt_text(title, exact=True)
    assert image.evaluate("image => image.naturalWidth") > 0
    return image.evaluate(
        """image => [...new DOMParser().parseFromString(atob(image.src.split(",")[1]), "image/svg+xml")
            .querySelectorAll("text")].map(text => text.textContent)"""
    )


def test_the_first_screen_says_what_to_use_and_the_table_why(page):
    advice = page.locator(".advice").inner_text()
    assert advice.startswith("Use dat_aug, in results/models/dat_aug.")
    assert "Against moe, it is too close to call" in advice
    assert page.locator(".experiments dd").count() == 5
    assert page.locator(".terms").evaluate("terms => terms.getBoundingClientRect().bottom") < 720
    assert page.locator(".verdict").all_inner_texts() == ["better", "too close to call", "worse", "better"]
    assert page.locator(".scores").get_by_text("3 seeds").count() == 5


def test_every_view(page):
    assert page.get_by_role("row").filter(has_text="47.1").inner_text().split()[:2] == ["baseline", "47.1"]
    assert {"0.005", "5", "F1"} <= set(plot(page, "F1 against the adversary's weight"))
    assert {"expert_news", "expert_wiki", "race", "set"} <= set(plot(page, "The gate of moe"))
    assert {"chance: 0.50", "share of domains named right"} <= set(plot(page, "The discriminator's accuracy"))
    assert "questions answered, %" in plot(page, "Answering less, and better")
    assert "answer loss" in plot(page, "Training loss")
    caption = page.locator("figcaption", has_text="Validation F1").inner_text()
    assert "and moe on news and wiki; expert_news on news" in caption
    rows = dict(row.split("\t")[:2] for row in page.locator("#adversary tbody tr").all_inner_texts())
    assert rows["dat"].startswith("no") and rows["dat_lambda_5"].startswith("yes")
    assert "Of 300 paraphrases, 240 were kept (80%)" in page.locator("#paraphrases").inner_text()
    assert page.locator(".refused article").count() == 3


def test_the_answers_can_be_filtered_and_users_text_stays_text(page):
    page.locator(".browser summary").click()
    page.locator("[name=set]").select_option("race")
    assert page.locator("output").inner_text() == "128 of 382 questions."
    assert all(ATTACK in text for text in page.locator(".cards .passage").all_text_contents())
    assert ATTACK in page.locator(".refused").text_content()
    assert page.evaluate("window.hacked") is None and page.locator(".passage img, .passage b").count() == 0

    page.locator("[name=second]").select_option("dat_aug")
    page.locator("[name=disagree]").check()
    shown = f"{sum(right(50)(0, i) != right(70)(0, i) for i in range(126, 254))} of 382 questions."
    assert page.locator("output").inner_text() == shown

    page.goto("about:blank")
    page.go_back()
    assert page.locator("[name=disagree]").is_checked()
    page.locator("output", has_text=shown).wait_for(state="attached", timeout=5000)


def test_show_more_moves_the_keyboard_to_the_first_new_card(page):
    page.locator(".browser summary").click()
    page.get_by_role("button", name="Show more").press("Enter")
    assert page.locator(".cards article").count() == 40
    assert page.locator(".cards article").nth(20).evaluate("card => card === document.activeElement")


def test_a_phone_clips_nothing_and_the_dark_theme_is_dark(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert page.locator("html, .scroll").evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
    red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(red) == 255
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(red) < 40
