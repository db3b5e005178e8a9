"""The settings that `tune` tries: a user's grid, or a search from the features' own."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from tidynb.models.feature import Feature, Ladder
from tidynb.models.inference import check_combination
from tidynb.models.priors import Prior, check_prior
from tidynb.models.variants import check_used, setting_names, varied

Grid: TypeAlias = Mapping[str, Iterable[Any]]

MAX_CANDIDATES = 10_000


@dataclasses.dataclass(frozen=True)
class Candidate:
    settings: dict[str, Any]
    features: tuple[Feature, ...]
    prior: Prior

    @property
    def key(self) -> tuple[Any, ...]:
        """A setting that its family lacks, such as `adjust` for a Gaussian, makes no new candidate."""
        return self.features, repr(self.prior)


@dataclasses.dataclass(frozen=True)
class Search:
    features: tuple[Feature, ...]
    prior: Prior
    #: Calibration gives each feature a weight, so its scores need not be log likelihoods.
    calibrated: bool

    def candidates(self, grid: Grid | Sequence[Grid]) -> list[Candidate]:
        found: list[Candidate] = []
        for each in grid if isinstance(grid, list | tuple) else [grid]:
            if not isinstance(each, Mapping):
                raise TypeError(f"`grid` must map settings to values, such as {{'alpha': [0.1, 1]}}, but got {each!r}.")
            choices = {name: _as_list(values) for name, values in each.items()}
            if (size := len(found) + np.prod([float(len(values)) for values in choices.values()])) > MAX_CANDIDATES:
                raise ValueError(
                    f"`grid` has {size:,.0f} candidates, and the limit is {MAX_CANDIDATES:,}. Try fewer values."
                )
            found += [
                self._with(dict(zip(choices, values, strict=True))) for values in itertools.product(*choices.values())
            ]
        if not found:
            raise ValueError("`grid` has no candidate. Give each setting one value or more.")
        used = dict.fromkeys(name for candidate in found for name in setting_names(candidate.features))
        check_used("`grid`", list(dict.fromkeys(name for each in found for name in each.settings)), [*used, "prior"])
        return _distinct(found)

    def _with(self, settings: dict[str, Any]) -> Candidate:
        features = varied(self.features, settings)
        unweighted = () if self.calibrated else features
        check_combination(unweighted)
        return Candidate(settings, features, check_prior(settings.get("prior", self.prior), unweighted))

    def _default_grid(self) -> dict[str, Any]:
        any_scores = self.calibrated or (len(self.features) == 1 and self.prior is None)
        grids = {feature: grid for feature in self.features if (grid := feature.grid(any_scores=any_scores))}
        # A value goes to every feature that has the setting, so all of them must want it tried.
        return {
            name: values
            for grid in grids.values()
            for name, values in grid.items()
            if all(name in other for feature, other in grids.items() if name in setting_names([feature]))
        }

    def first(self) -> list[Candidate]:
        """Every combination, from where each ladder starts; and the features as they were given."""
        grid = self._default_grid()
        found = self.candidates({name: each.start if isinstance(each, Ladder) else each for name, each in grid.items()})
        ladders = {name: ladder for name, ladder in grid.items() if isinstance(ladder, Ladder)}
        own = [{name: value} for name in ladders for each in self.features if (value := each.settings().get(name))]
        return _distinct([*found, *(self._with(found[0].settings | settings) for settings in own)])

    def following(self, ranked: Sequence[Candidate], rows: int) -> list[Candidate]:
        """The untried rungs beside the best candidates' own. So the search ends at a peak."""
        found, grid = [], self._default_grid()
        # A family may only come into its own further up, so the best with each value of the first setting climbs.
        first = next((name for name, values in grid.items() if not isinstance(values, Ladder)), "")
        peaks = {each.settings.get(first): each for each in reversed(ranked)}
        for (name, ladder), peak in itertools.product(grid.items(), peaks.values()):
            if isinstance(ladder, Ladder):
                # Below 1 / rows the data can't tell values apart, and only rewards a model for being more sure.
                rungs = [rung for rung in ladder.beside(peak.settings[name]) if rung * rows >= 1]
                found += [self._with(peak.settings | {name: rung}) for rung in rungs]
        tried = {each.key for each in ranked}
        return [each for each in _distinct(found) if each.key not in tried]


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else [values]


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    distinct: dict[tuple[Any, ...], Candidate] = {}
    for candidate in candidates:
        distinct.setdefault(candidate.key, candidate)
    return list(distinct.values())


def settings_table(candidates: Sequence[Candidate]) -> pl.DataFrame:
    """Each setting of the grid as the candidates really have it, and null where they don't."""

    def shown(candidate: Candidate, name: str) -> Any:
        if name not in candidate.settings or name not in [*setting_names(candidate.features), "prior"]:
            return None
        value = next(
            (each.settings()[name] for each in candidate.features if name in each.settings()),
            candidate.settings[name],
        )
        return value if isinstance(value, str | int | float) else repr(value)

    names = dict.fromkeys(name for candidate in candidates for name in candidate.settings)
    return pl.DataFrame({name: [shown(candidate, name) for candidate in candidates] for name in names})
