import numpy as np
import pytest

from qa.evaluate.statistics import Bootstrap

TRIALS = 600


def simulate(random, passages, seeds, seed_noise):
    """Scores with a true mean of 50, which move together within a passage and within a seed."""
    shared = 20 * random.normal(size=passages.max() + 1)[passages]
    return 50 + shared + 25 * random.normal(size=(seeds, len(passages))) + seed_noise * random.normal(size=(seeds, 1))


@pytest.fixture(scope="module")
def passages():
    return np.repeat(np.arange(60), np.random.default_rng(0).integers(1, 12, 60))


@pytest.mark.parametrize(("seeds", "seed_noise"), [(1, 0), (3, 0), (5, 3)])
def test_intervals_cover_the_truth_95_times_in_100(passages, seeds, seed_noise):
    random, bootstrap = np.random.default_rng(1), Bootstrap(passages)
    estimates = [bootstrap.mean(simulate(random, passages, seeds, seed_noise)) for _ in range(TRIALS)]
    assert np.mean([e.low <= 50 <= e.high for e in estimates]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("seeds", "seed_noise", "same_seeds", "comparisons"),
    [((1, 1), 0, True, 1), ((1, 1), 0, True, 4), ((3, 3), 3, True, 1), ((3, 4), 3, False, 1), ((1, 5), 3, False, 1)],
)
def test_equal_models_are_called_different_5_times_in_100(passages, seeds, seed_noise, same_seeds, comparisons):
    random, bootstrap, wrong = np.random.default_rng(2), Bootstrap(passages), 0
    for _ in range(TRIALS):
        baseline = simulate(random, passages, seeds[1], seed_noise)
        others = [simulate(random, passages, seeds[0], seed_noise) for _ in range(comparisons)]
        verdicts = {bootstrap.difference(other, baseline, comparisons, same_seeds).verdict for other in others}
        wrong += verdicts != {"too close to call"}
    assert wrong / TRIALS == pytest.approx(0.05, abs=0.03)


def test_pairing_finds_a_small_steady_gain_and_seed_noise_hides_it(passages):
    bootstrap, scores = Bootstrap(passages), simulate(np.random.default_rng(3), passages, 3, 0)
    assert bootstrap.difference(scores + 1, scores, 1, True).verdict == "better"
    assert bootstrap.difference(scores, scores + 1, 1, True).verdict == "worse"
    assert bootstrap.difference(scores + np.array([[4], [-2], [1]]), scores, 1, True).verdict == "too close to call"


def test_ten_right_out_of_ten_has_the_exact_binomial_interval():
    assert Bootstrap(range(10)).score(np.full((1, 10), 100.0)) == pytest.approx((100, 69.15, 100), abs=0.01)


@pytest.mark.parametrize(("seeds", "seed_noise", "comparisons"), [(1, 0, 1), (1, 0, 3), (5, 0.3, 1)])
def test_the_questions_asked_for_show_the_gap_8_times_in_10(seeds, seed_noise, comparisons):
    random, gap = np.random.default_rng(4), 8 if seeds == 1 else 6

    def draw(questions):
        return simulate(random, np.arange(questions) // 4, seeds, seed_noise) - 50

    # A small study's own spread is noisy, so take the typical advice of many, each with exactly the true gap.
    small, advice = Bootstrap(np.arange(80) // 4), []
    for _ in range(60):
        gaps = draw(80)
        advice.append(small.more_questions(gaps - gaps.mean() + gap, 0 * gaps, comparisons, True))
    total = 80 + int(np.median(advice))
    large, level = Bootstrap(np.arange(total) // 4), np.zeros((seeds, total))
    verdicts = [large.difference(draw(total) + gap, level, comparisons, True).verdict for _ in range(TRIALS)]
    assert total > 160
    assert verdicts.count("better") / TRIALS == pytest.approx(0.8, abs=0.08)


def test_no_number_of_questions_settles_no_gap_or_noisy_seeds(passages):
    bootstrap, scores = Bootstrap(passages), simulate(np.random.default_rng(5), passages, 3, 0)
    assert bootstrap.more_questions(scores, scores, 1, True) == np.inf
    assert bootstrap.more_questions(scores + np.array([[4], [-2], [1]]), scores, 1, True) == np.inf
    assert bootstrap.more_questions(scores + 1, scores, 1, True) == 0
    assert np.isnan(Bootstrap([7] * len(passages)).more_questions(scores + 1, scores, 1, True))
