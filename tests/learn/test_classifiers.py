import numpy as np

from miner.learn.classifiers import adapt_classifier, fit_classifier


def sample(size, shift=0.0):
    random = np.random.default_rng(0)
    rows = random.normal(size=(size, 2))
    truth = 1 / (1 + np.exp(-2 * rows[:, 0] - shift))
    return rows, (random.random(size) < truth).astype(float), truth


def test_the_exported_weights_give_calibrated_chances():
    rows, answers, truth = sample(3000)
    classifier = fit_classifier(["signal", "noise"], rows, answers, np.ones(len(rows)))
    assert classifier.is_sound()
    assert np.abs(classifier.chances(rows.tolist()) - truth).mean() < 0.05


def test_more_labels_move_a_classifier_further():
    base = fit_classifier(["signal", "noise"], *sample(1000)[:2], np.ones(1000))
    few, many = (adapt_classifier(base, *sample(size, shift=3)[:2]).bias - base.bias for size in (10, 1000))
    assert 0 < few < 0.2 < many
