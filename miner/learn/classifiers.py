"""Fits the classifiers of conversation features: the mean of a logistic regression and boosted trees."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from scipy import optimize
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from miner.extract.fixes.model import DEPTH, Array, Classifier, sigmoid

_VARIANCE = 0.01  # of the weights, before any label is seen
_TREES = 160
_RATE = 0.055
_TREE_SHARE = 0.5
_LEAF_PENALTY = 5.0


def fit_classifier(columns: Sequence[str], rows: Array, answers: Array, shares: Array) -> Classifier:
    centre, scale = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.3)
    linear = LogisticRegression(C=_VARIANCE, max_iter=500).fit((rows - centre) / scale, answers, shares)
    weights = linear.coef_[0] / scale
    boosted = HistGradientBoostingClassifier(
        max_iter=_TREES,
        learning_rate=_RATE,
        max_depth=DEPTH,
        min_samples_leaf=20,
        l2_regularization=_LEAF_PENALTY,
        max_features=0.15,
        max_bins=32,
        early_stopping=False,
        random_state=0,
    ).fit(rows, answers, shares)
    trees = [_full_tree(tree.nodes) for [tree] in boosted._predictors]
    base = boosted._baseline_prediction.item()
    bias = (1 - _TREE_SHARE) * (linear.intercept_[0] - weights @ centre) + _TREE_SHARE * base
    forks, limits, leaves = (list(part) for part in zip(*trees, strict=True))
    return Classifier(
        list(columns), round(float(bias), 4), ((1 - _TREE_SHARE) * weights).round(4).tolist(), forks, limits, leaves
    )


def adapt_classifier(base: Classifier, rows: Array, answers: Array) -> Classifier:
    """Corrects the linear part. The penalty is on the correction, so few rows change little."""
    if not len(rows):
        return base
    offsets, centre, scale = base.logits(rows), rows.mean(axis=0), np.maximum(rows.std(axis=0), 1.0)
    table = np.column_stack([np.ones(len(rows)), (rows - centre) / scale])

    def loss(change: Array) -> tuple[float, Array]:
        logits = offsets + table @ change
        misfit = (np.logaddexp(0, logits) - answers * logits).sum()
        return float(misfit + change @ change / _VARIANCE / 2), table.T @ (
            sigmoid(logits) - answers
        ) + change / _VARIANCE

    change = optimize.minimize(loss, np.zeros(table.shape[1]), jac=True, method="L-BFGS-B").x
    weights = change[1:] / scale
    bias = round(float(base.bias + change[0] - weights @ centre), 4)
    return msgspec.structs.replace(base, bias=bias, weights=(weights + base.weights).round(4).tolist())


def _full_tree(nodes: Any) -> tuple[list[int], list[float], list[float]]:
    """A branch that ends early is continued with forks whose two sides are the same leaf."""
    forks, limits, level = [], [], [nodes[0]]
    for _ in range(DEPTH):
        below = []
        for node in level:
            forks.append(0 if node["is_leaf"] else int(node["feature_idx"]))
            limits.append(0.0 if node["is_leaf"] else round(float(node["num_threshold"]), 3))
            below += [node, node] if node["is_leaf"] else [nodes[node["left"]], nodes[node["right"]]]
        level = below
    return forks, limits, [round(float(node["value"]) * _TREE_SHARE, 4) for node in level]
