"""The probability of each class before any evidence."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

from tidynb._core.checks import check_number, listing
from tidynb._engine.arrays import Floats
from tidynb.models.feature import Feature

Prior: TypeAlias = Literal["uniform"] | Mapping[Any, float] | None


def check_prior(prior: object, features: Sequence[Feature]) -> Prior:
    """The prior as a value of our own, as far as it can be checked without the classes."""
    if prior is None:
        return None
    if features and features[0].stands_alone:
        raise ValueError(f"{features[0].family} scores are not likelihoods, so they take no `prior`. Leave it out.")
    if isinstance(prior, str) and prior == "uniform":
        return "uniform"
    if not isinstance(prior, Mapping):
        raise ValueError(
            f"`prior` must be 'uniform' or a mapping by class, such as {{'ham': 0.9, 'spam': 0.1}}, but got {prior!r}."
        )
    return distribution("prior", prior)


def distribution(argument: str, shares: Mapping[Any, float]) -> dict[Any, float]:
    checked = {name: check_number(f"{argument}[{name!r}]", share, high=1) for name, share in shares.items()}
    if abs(sum(checked.values()) - 1) > 1e-6:
        raise ValueError(f"`{argument}` must sum to 1, but sums to {sum(checked.values()):.7g}. Divide each by that.")
    return checked


def prior_shares(prior: Prior, classes: pl.Series, sizes: Floats, takes_prior: bool = True) -> Floats:
    if isinstance(prior, Mapping):
        names = dict.fromkeys(classes)
        if unknown := [name for name in prior if name not in names]:
            raise ValueError(f"`prior` names {listing(unknown)}, but the classes are {listing(names, most=30)}.")
        if missing := [name for name in names if name not in prior]:
            raise ValueError(f"`prior` lacks {listing(missing)}. Give every class its share.")
        shares = np.array([prior[name] for name in names]) * (sizes > 0)
    else:
        shares = (sizes > 0) * 1.0 if prior == "uniform" or not takes_prior else sizes * 1.0
    return np.asarray(shares / (shares.sum() or 1))
