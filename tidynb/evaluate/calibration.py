"""Fitting the weights and intercepts that make held-out scores into believable probabilities."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from tidynb._engine.arrays import Floats, Ints
from tidynb.models.feature import Scores
from tidynb.models.posterior import Calibration

# Ridge penalties: on the log of a weight, on an exponent, and on an intercept. They are weak, but keep data without a
# single mistake from making the model infinitely sure, and a class of few rows from getting a wild intercept.
_PENALTIES = 0.25, 1.0, 2.0
# A score this far behind the best is as good as impossible, and one that far behind costs no more.
_HOPELESS, _WORST_LOSS = -1e12, 36.0
# Past so many rows times classes, an even sample of the rows will do.
_MOST_SCORES = 2**22


def calibrate(
    parts: Sequence[Scores],
    log_shares: Floats,
    truth: Ints,
    weights: Floats,
    *,
    by_length: bool = True,
    usual_weight: float = 1,
) -> Calibration:
    """The calibration with the least log loss: a multinomial logistic regression of `truth` on the parts' scores.

    `log_shares` is each row's log prior, and `weights` are the rows'. A part that the rows say nothing about keeps
    the `usual_weight`.
    """
    classes, count, everyone = len(log_shares), len(parts), np.arange(len(truth))
    is_possible = np.isfinite(log_shares[truth, everyone] + sum(part.log[truth, everyone] for part in parts))
    rows = np.flatnonzero(is_possible & np.any([part.known > 0 for part in parts], axis=0) & (weights > 0))
    if not len(rows):
        return Calibration((usual_weight,) * count, (0.0,) * count, (0.0,) * classes)
    rows = rows[:: math.ceil(len(rows) * classes / _MOST_SCORES)]
    total, true_cells = weights[rows].sum(), (truth[rows], np.arange(len(rows)))
    share = (weights[rows] / total).astype(np.float32)
    offset, gaps = log_shares[:, rows].astype(np.float32), np.stack([_gaps(part.log[:, rows]) for part in parts])
    gaps *= usual_weight
    lengths = np.log(np.maximum([part.known[rows] for part in parts], 1)) * by_length
    # Centred, the length is nearly independent of the weight, and the search ends sooner.
    centre = lengths @ share
    lengths -= centre[:, None]
    penalty = np.repeat(_PENALTIES, [count, count, classes]) / total
    # The search sees each intercept on the scale of its standard error.
    scale = np.append(np.ones(2 * count), 1 / np.sqrt(np.bincount(truth[rows], share, classes) + penalty[-1]))

    def loss(scaled: Floats) -> tuple[float, Floats]:
        log_weights, exponents, intercepts = np.split(parameters := scaled * scale, [count, 2 * count])
        factors = np.exp(log_weights[:, None] - exponents[:, None] * lengths).astype(np.float32)
        p = np.einsum("fkn,fn->kn", gaps, factors)
        p += offset
        p += intercepts[:, None].astype(np.float32)
        p -= p.max(axis=0)
        true_scores = p[true_cells]
        sums = np.exp(np.maximum(p, -60, out=p), out=p).sum(axis=0)
        losses = np.log(sums) - true_scores
        counted = share * (losses < _WORST_LOSS)
        p *= counted / sums
        p[true_cells] -= counted
        slopes = np.einsum("fkn,kn->fn", gaps, p) * factors
        gradient = np.concatenate([slopes.sum(axis=1), -(slopes * lengths).sum(axis=1), p.sum(axis=1)])
        mean_loss = (np.minimum(losses, _WORST_LOSS) * share).sum(dtype=np.float64)
        return mean_loss + penalty @ parameters**2 / 2, (gradient + penalty * parameters) * scale

    # The search starts where the parts together put a typical row's classes a few units apart.
    spreads = np.median(-gaps[:, :, :2000].mean(axis=1), axis=1).clip(1e-3)
    start = np.append(np.log(np.minimum(3 / count / spreads, 20)), np.zeros(count + classes))
    bounds = [(-25, 8)] * count + [(-1, 1.5)] * count + [(None, None)] * classes
    best = minimize(
        loss, start.clip(-25), jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5, "maxcor": 8}
    ).x
    log_weights, exponents, intercepts = np.split(best * scale, [count, 2 * count])
    found = usual_weight * np.exp(log_weights + exponents * centre), exponents, intercepts
    return Calibration(tuple(found[0].tolist()), tuple(found[1].tolist()), tuple(found[2].tolist()))


def _gaps(log: Floats) -> Floats:
    return np.maximum(log - log.max(axis=0), _HOPELESS).astype(np.float32)
