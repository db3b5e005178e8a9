"""Choosing a model's settings by cross-validation."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl
from tqdm import tqdm

from tidynb._core.checks import check_choice, check_flag
from tidynb._core.frames import Columns, Frame
from tidynb.evaluate.calibration import calibrate as fit_calibration
from tidynb.evaluate.metrics import FORMULAS, metrics
from tidynb.evaluate.resampling import Resampling
from tidynb.evaluate.splitting import SEED
from tidynb.models.families.text import TextFeature
from tidynb.models.feature import Feature, Scores
from tidynb.models.fit import with_family_advice
from tidynb.models.inference import Spec
from tidynb.models.model import NaiveBayes
from tidynb.models.posterior import Calibration, posterior, to_probabilities
from tidynb.models.priors import Prior, check_prior
from tidynb.models.state import State
from tidynb.models.variants import check_used, setting_names, varied

Grid: TypeAlias = Mapping[str, Iterable[Any]]
Metric: TypeAlias = Literal["kappa", "accuracy", "macro_f1", "balanced_accuracy", "mcc", "log_loss"]

MAX_CANDIDATES = 10_000


@with_family_advice
def tune(
    frame: Frame,
    label: str,
    *features: Spec,
    grid: Grid | Sequence[Grid] | None = None,
    metric: Metric = "kappa",
    folds: int | str = 10,
    repeats: int = 1,
    seed: int = SEED,
    group: Columns | None = None,
    prior: Prior = None,
    wt: str | pl.Expr | None = None,
    calibrate: bool = True,
) -> NaiveBayes:
    """The model whose settings do best in cross-validation, refitted on all the rows and calibrated.

    `model.tuning` has each candidate's settings and its metrics over all held-out rows, best first.

    Parameters
    ----------
    grid
        The values to try, in every combination, or a list of such mappings. A key is a feature's setting, such as
        "alpha", "weight", "min_count", "tokenizer" or "adjust"; "family" for text; "numeric" for the family of
        numbers; or "prior". By default it tries alpha from 0.005 to 2, each weight, multinomial and complement, and
        Gaussian and kernel density, as far as they apply.
    metric
        A column of `metrics`. Ties go to the lower log loss.
    calibrate
        Fit a temperature on the held-out scores, so that a probability of 0.9 is right about nine times in ten. It
        changes no predicted class.
    features, folds, repeats, seed, group, prior
        As in `cross_validate`.

    Examples
    --------
    >>> model = tn.tune(tn.datasets.iris(), "species", folds=5)
    >>> model.tuning.select("numeric", "accuracy", "kappa")
    shape: (2, 3)
    ┌──────────┬──────────┬───────┐
    │ numeric  ┆ accuracy ┆ kappa │
    │ ---      ┆ ---      ┆ ---   │
    │ str      ┆ f64      ┆ f64   │
    ╞══════════╪══════════╪═══════╡
    │ gaussian ┆ 0.96     ┆ 0.94  │
    │ kde      ┆ 0.953333 ┆ 0.93  │
    └──────────┴──────────┴───────┘
    """
    check_choice("metric", metric, [*list(FORMULAS)[1:], "log_loss"])
    check_flag("calibrate", calibrate)
    plan = Resampling.of(frame, label, features, folds, repeats, seed, group, prior, wt)
    candidates = _candidates(plan, _default_grid(plan) if grid is None else grid)
    training = plan.training
    truth = np.tile(training.truth, len(plan.splits))
    numbers = pl.int_range(len(training.classes), eager=True)

    def judge(candidate: _Candidate) -> tuple[pl.DataFrame, Calibration | None]:
        parts = [split.scores(candidate.features, candidate.prior) for split in plan.splits]
        scores = Scores(np.hstack([part.log for part in parts]), np.concatenate([part.known for part in parts]))
        has_text = any(isinstance(feature, TextFeature) for feature in candidate.features)
        calibration = fit_calibration(scores, truth, by_length=has_text) if calibrate else None
        return metrics(
            posterior(scores, to_probabilities(scores, calibration), numbers).with_columns(truth=truth), "truth"
        ), calibration

    results = [judge(candidate) for candidate in tqdm(candidates, "Tuning", unit="candidate", delay=3, leave=False)]
    table = pl.concat([_settings_table(candidates), pl.concat(row.drop("n") for row, _ in results)], how="horizontal")
    ranked = table.with_row_index("place").sort(
        metric, "log_loss", "place", descending=[metric != "log_loss", False, False], nulls_last=True
    )
    best, calibration = candidates[ranked["place"][0]], results[ranked["place"][0]][1]
    statistics = training.statistics(best.features)
    return NaiveBayes(State(label, best.features, statistics, best.prior, None, calibration, ranked.drop("place")))


@dataclasses.dataclass(frozen=True)
class _Candidate:
    settings: dict[str, Any]
    features: tuple[Feature, ...]
    prior: Prior


def _default_grid(plan: Resampling) -> Grid:
    alone = len(plan.features) == 1 and plan.prior is None
    grids = {feature: grid for feature in plan.features if (grid := feature.grid(alone=alone))}
    merged: dict[str, list[Any]] = {}
    for name in dict.fromkeys(name for grid in grids.values() for name in grid):
        # A value goes to every feature that has the setting, so all of them must want it tried.
        offers = [grid.get(name) for feature, grid in grids.items() if name in setting_names([feature])]
        if all(offers):
            merged[name] = list(dict.fromkeys(value for values in offers for value in values or []))
    return merged


def _candidates(plan: Resampling, grid: Grid | Sequence[Grid]) -> list[_Candidate]:
    candidates: list[_Candidate] = []
    for each in grid if isinstance(grid, list | tuple) else [grid]:
        if not isinstance(each, Mapping):
            raise TypeError(f"`grid` must map settings to values, such as {{'alpha': [0.1, 1]}}, but got {each!r}.")
        choices = {
            name: list(values) if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else [values]
            for name, values in each.items()
        }
        if (size := len(candidates) + np.prod([float(len(values)) for values in choices.values()])) > MAX_CANDIDATES:
            raise ValueError(
                f"`grid` has {size:,.0f} candidates, and the limit is {MAX_CANDIDATES:,}. Try fewer values."
            )
        for values in itertools.product(*choices.values()):
            settings = dict(zip(choices, values, strict=True))
            features = varied(plan.features, settings)
            candidate = _Candidate(settings, features, check_prior(settings.get("prior", plan.prior), features))
            candidates.append(candidate)
    if not candidates:
        raise ValueError("`grid` has no candidate. Give each setting one value or more.")
    used = dict.fromkeys(name for candidate in candidates for name in setting_names(candidate.features))
    check_used("`grid`", list(dict.fromkeys(name for each in candidates for name in each.settings)), [*used, "prior"])

    # A setting that a candidate's family lacks, such as `adjust` for a Gaussian, makes no new candidate.
    distinct: dict[tuple[Any, ...], _Candidate] = {}
    for candidate in candidates:
        distinct.setdefault((candidate.features, repr(candidate.prior)), candidate)
    return list(distinct.values())


def _settings_table(candidates: Sequence[_Candidate]) -> pl.DataFrame:
    """Each setting of the grid as the candidates really have it, and null where they don't."""

    def shown(candidate: _Candidate, name: str) -> Any:
        if name not in candidate.settings or name not in [*setting_names(candidate.features), "prior"]:
            return None
        value = next(
            (each.settings()[name] for each in candidate.features if name in each.settings()),
            candidate.settings[name],
        )
        return value if isinstance(value, str | int | float) else repr(value)

    names = dict.fromkeys(name for candidate in candidates for name in candidate.settings)
    return pl.DataFrame({name: [shown(candidate, name) for candidate in candidates] for name in names})
