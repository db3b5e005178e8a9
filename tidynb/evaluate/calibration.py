"""Fitting the temperature that makes a model's probabilities believable."""

import numpy as np
from scipy.optimize import minimize

from tidynb._engine.arrays import Floats, Ints
from tidynb.models.feature import Scores
from tidynb.models.posterior import Calibration

# Two numbers need no more scores than this.
_MOST_SCORES = 2**19
# A weak pull towards no change, so that data without a single mistake doesn't make the model infinitely sure.
_PULL = np.array([0.25, 1.0])
_FLOOR = 2.0**-52


def calibrate(scores: Scores, truth: Ints, *, by_length: bool) -> Calibration:
    """The calibration with the least log loss on held-out scores. With `by_length`, the exponent is fitted too."""
    rows = np.flatnonzero((scores.known > 0) & np.isfinite(scores.log[truth, np.arange(len(truth))]))
    rows = rows[:: max(1, len(rows) * len(scores.log) // _MOST_SCORES)]
    if not len(rows):
        return Calibration()
    gaps = scores.log.take(rows, axis=1)
    gaps = np.maximum(gaps - gaps.max(axis=0), -1e12)
    true_gap = gaps[truth[rows], np.arange(len(rows))]
    length = np.log(scores.known[rows]) * by_length
    # Centred, the length is nearly independent of the temperature, and the search ends sooner.
    design = np.stack([np.ones(len(rows)), length - length.mean()])

    def loss(parameters: Floats) -> tuple[float, Floats]:
        factor = np.exp(-(parameters @ design))
        odds = np.exp(np.maximum(gaps * factor, -60))
        total = odds.sum(axis=0)
        p = np.exp(true_gap * factor) / total
        slope = (true_gap - np.einsum("kn,kn->n", odds, gaps) / total) * factor * p / (p + _FLOOR)
        value = _PULL @ parameters**2 / 2 - np.log(p + _FLOOR).sum()
        return value / len(rows), (_PULL * parameters + design @ slope) / len(rows)

    best = minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B", bounds=[(-10, 20), (-2, 2)], tol=1e-7).x
    return Calibration(float(np.exp(best[0] - best[1] * length.mean())), float(best[1]))
