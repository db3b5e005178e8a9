"""Kernel density naive Bayes: within a class, a column of numbers has whatever shape its values trace."""

import dataclasses
from typing import Any

import numpy as np
import polars as pl

from tidynb._core.checks import check_number
from tidynb._engine.arrays import Floats
from tidynb.models.families.gaussian import Normals
from tidynb.models.families.numeric import NumericFeature, NumericLikelihoods, value_counts
from tidynb.models.feature import Features

# Values within a step of each other are pooled, and the density is tabulated at every step.
_STEPS_PER_BANDWIDTH = 32
# The points on each side of x that are summed. They reach six bandwidths or more past the nearest.
_NEIGHBOURS = 6 * _STEPS_PER_BANDWIDTH
_MOST_STEPS = 8192


def kde(*columns: str | pl.Expr, adjust: float = 1) -> Features:
    """Model columns of numbers by a Gaussian kernel density in each class.

    The bandwidth is R's default, 0.9 * min(sd, IQR / 1.34) * n ** -0.2. The model keeps each class's distinct
    values.

    Parameters
    ----------
    adjust
        Multiplies the bandwidth. Larger is smoother.

    Examples
    --------
    >>> tn.naive_bayes(tn.datasets.iris(), "species", tn.kde("petal_length")).likelihoods()
    shape: (3, 5)
    ┌────────────┬─────┬───────┬──────────┬───────────┐
    │ label      ┆ n   ┆ mean  ┆ sd       ┆ bandwidth │
    │ ---        ┆ --- ┆ ---   ┆ ---      ┆ ---       │
    │ enum       ┆ i64 ┆ f64   ┆ f64      ┆ f64       │
    ╞════════════╪═════╪═══════╪══════════╪═══════════╡
    │ setosa     ┆ 50  ┆ 1.462 ┆ 0.173664 ┆ 0.05375   │
    │ versicolor ┆ 50  ┆ 4.26  ┆ 0.469911 ┆ 0.184287  │
    │ virginica  ┆ 50  ┆ 5.552 ┆ 0.551895 ┆ 0.227146  │
    └────────────┴─────┴───────┴──────────┴───────────┘
    """
    return Features.of(Kde, columns, adjust=adjust)


@dataclasses.dataclass(frozen=True)
class Kde(NumericFeature):
    """Its statistics are `value` and `n`."""

    adjust: float

    family = "kde"
    adjustable = ("adjust",)

    def __post_init__(self) -> None:
        self._settle(adjust=check_number("adjust", self.adjust, 1e-6, 1e6))

    def aggregate(self, rows: pl.DataFrame, classes: int) -> pl.DataFrame:
        return value_counts(rows)

    def grid(self, *, any_scores: bool) -> dict[str, Any]:
        return {"numeric": ["gaussian", "kde"]}

    def derive(self, statistics: pl.DataFrame, classes: int) -> "Densities":
        ordered = statistics.sort("label", "value")
        edges = np.searchsorted(ordered["label"].to_numpy(), np.arange(1, classes))
        values, counts = (np.split(ordered[name].cast(pl.Float64).to_numpy(), edges) for name in ("value", "n"))
        return Densities(values, counts, self.adjust)


class Densities(NumericLikelihoods):
    def __init__(self, values: list[Floats], counts: list[Floats], adjust: float) -> None:
        """Each class's distinct values, sorted, and their counts."""
        n = np.array([weights.sum() for weights in counts])
        mean = np.array([(x * weights).sum() for x, weights in zip(values, counts, strict=True)]) / (n + (n == 0))
        squares = [((x - centre) ** 2 * weights).sum() for x, weights, centre in zip(values, counts, mean, strict=True)]
        self.normals = Normals(n, mean, np.array(squares), ddof=1)
        self.informative = self.normals.informative
        self.densities: list[Density] = []
        if not self.informative:
            return
        everything = np.concatenate(values)
        span = everything.min(), everything.max()
        for x, weights, sd, floored in zip(values, counts, self.normals.sd, self.normals.floored, strict=True):
            if not len(x):
                order = everything.argsort(kind="stable")
                x, weights, floored = everything[order], np.concatenate(counts)[order], False
            low, middle, high = _quantiles(x, weights, np.array([0.25, 0.5, 0.75]))
            spread = sd if floored else min(sd, (high - low) / 1.34) or sd
            self.densities.append(Density(x, weights, adjust * 0.9 * spread * weights.sum() ** -0.2, middle, span))

    def table(self) -> pl.DataFrame:
        bandwidths = [density.bandwidth for density in self.densities] or 0.0
        return self.normals.table().with_columns(bandwidth=np.broadcast_to(bandwidths, len(self.normals.n)).copy())

    def support(self) -> Floats:
        ends = np.array([density.ends for density in self.densities])
        return np.linspace(ends.min(), ends.max(), 600)

    def prepare(self, values: pl.Series, unseen: dict[str, pl.Series]) -> pl.Series:
        for density in self.densities:
            density.tabulate()
        return values

    def log_density(self, x: Floats) -> Floats:
        return np.stack([density.log(x) for density in self.densities])


def _quantiles(x: Floats, weights: Floats, p: Floats) -> Floats:
    """R's default quantiles, of sorted values that each stand for `weights` copies."""
    place, ends = max(weights.sum() - 1, 0) * p, np.cumsum(weights)
    below, above = (x[np.searchsorted(ends, rank, side="right")] for rank in (np.floor(place), np.ceil(place)))
    return np.asarray(below + (above - below) * (place % 1))


class Density:
    """One class's density, in logs so that it stays right far from the data, where R's is cut off."""

    def __init__(self, x: Floats, weights: Floats, bandwidth: float, middle: float, span: tuple[float, float]) -> None:
        self.bandwidth, self._middle, self._step = float(bandwidth), middle, bandwidth / _STEPS_PER_BANDWIDTH
        #: Where nearly all of it lies.
        self.ends = _quantiles(x, weights, np.array([0.002, 0.998])) + np.array([-3, 3]) * bandwidth
        steps = (x - middle) / self._step
        firsts = np.flatnonzero(np.diff(np.floor(steps), prepend=-np.inf))
        pooled = np.add.reduceat(weights, firsts)
        self._points = np.add.reduceat(steps * weights, firsts) / pooled
        self._log_weights = np.log(pooled / (weights.sum() * bandwidth * np.sqrt(2 * np.pi)))
        reach = np.array([span[0] - middle, span[1] - middle]) / self._step + [-_NEIGHBOURS, _NEIGHBOURS]
        self._first, self._last = np.clip(np.floor(reach), -_MOST_STEPS // 2, _MOST_STEPS // 2)
        self._table: tuple[Floats, Floats] | None = None

    def tabulate(self) -> tuple[Floats, Floats]:
        """The height and slope at every step. Python 3.11's `cached_property` would make one table at a time."""
        if self._table is None:
            heights = self._summed(np.arange(self._first, self._last + 2))
            self._table = heights[:-1], np.diff(heights)
        return self._table

    def log(self, x: Floats) -> Floats:
        steps = (x - self._middle) / self._step
        inside = np.clip(steps, self._first, self._last)
        place = inside - self._first
        below = place.astype(np.intp)
        heights, slopes = self.tabulate()
        logs: Floats = heights.take(below) + slopes.take(below) * (place - below)
        if len(outside := np.flatnonzero(inside != steps)):
            distinct, which = np.unique(steps[outside], return_inverse=True)
            logs[outside] = self._summed(distinct)[which]
        return logs

    def _summed(self, steps: Floats) -> Floats:
        """The log of the sum of the kernels nearest to each place."""
        width = min(2 * _NEIGHBOURS, len(self._points))
        firsts = np.clip(np.searchsorted(self._points, steps) - _NEIGHBOURS, 0, len(self._points) - width)
        points, weights = (
            np.lib.stride_tricks.sliding_window_view(a, width) for a in (self._points, self._log_weights)
        )
        logs = np.empty(len(steps))
        for start in range(0, len(steps), 256):
            # log(weight) - distance² / 2, in place because this is all the time that a small table takes.
            part = slice(start, start + 256)
            kernels = points[firsts[part]]
            kernels -= steps[part, None]
            kernels *= np.sqrt(0.5) / _STEPS_PER_BANDWIDTH
            kernels.clip(-1e150, 1e150, out=kernels)
            kernels *= kernels
            np.subtract(weights[firsts[part]], kernels, out=kernels)
            top = kernels.max(axis=1, keepdims=True)
            kernels -= top
            logs[part] = top[:, 0] + np.log(np.exp(np.maximum(kernels, -60, out=kernels), out=kernels).sum(axis=1))
        return logs
