"""Bayes' rule itself, for problems small enough to state by hand."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from scipy.special import betaincinv

from tidynb._core.checks import check_number, check_whole, listing
from tidynb._core.frames import Frame, as_polars, col, require
from tidynb.models.priors import distribution

_ROUNDING = 1e-9


def bayes_rule(
    prior: Mapping[Any, float], likelihood: Mapping[Any, float], *, evidence: float | None = None
) -> pl.DataFrame:
    """Update beliefs on an observation: `hypothesis`, `prior`, `likelihood`, `joint` and `posterior`.

    Parameters
    ----------
    prior, likelihood
        By hypothesis: its probability, and the probability (or density) of the observation if it is true.
    evidence
        The overall probability of the observation, where a problem gives that outright. The hypotheses then
        needn't be complete, and if they are, one likelihood may be left out.

    Examples
    --------
    >>> tn.bayes_rule({"spam": 0.5, "ham": 0.5}, {"spam": 0.99, "ham": 0.05})
    shape: (2, 5)
    ┌────────────┬───────┬────────────┬───────┬───────────┐
    │ hypothesis ┆ prior ┆ likelihood ┆ joint ┆ posterior │
    │ ---        ┆ ---   ┆ ---        ┆ ---   ┆ ---       │
    │ str        ┆ f64   ┆ f64        ┆ f64   ┆ f64       │
    ╞════════════╪═══════╪════════════╪═══════╪═══════════╡
    │ spam       ┆ 0.5   ┆ 0.99       ┆ 0.495 ┆ 0.951923  │
    │ ham        ┆ 0.5   ┆ 0.05       ┆ 0.025 ┆ 0.048077  │
    └────────────┴───────┴────────────┴───────┴───────────┘
    >>> tn.bayes_rule({"rain": 0.1}, {"rain": 0.5}, evidence=0.4)["posterior"].item()
    0.125
    """
    for argument, value in ("prior", prior), ("likelihood", likelihood):
        if not (isinstance(value, Mapping) and value):
            raise TypeError(
                f"`{argument}` must be a mapping by hypothesis, such as {{'rain': 0.1}}, but got {value!r}."
            )
    if unknown := [name for name in likelihood if name not in prior]:
        raise ValueError(f"`likelihood` names {listing(unknown)}, but the hypotheses are {listing(prior)}.")
    priors = {name: check_number(f"prior[{name!r}]", p, high=1) for name, p in prior.items()}
    likelihoods = {name: check_number(f"likelihood[{name!r}]", p) for name, p in likelihood.items()}
    explained = sum(priors[name] * p for name, p in likelihoods.items())
    missing = [name for name in priors if name not in likelihoods]

    if evidence is None:
        if missing or len(priors) == 1:
            raise ValueError(
                f"Without `evidence=`, every hypothesis needs a prior and a likelihood, but there is none for "
                f"{listing(missing) if missing else 'any but ' + listing(priors)}."
            )
        distribution("prior", priors)
        evidence = explained
    else:
        evidence = check_number("evidence", evidence, high=1)
        others = 1 - sum(priors[name] for name in likelihoods)
        if sum(priors.values()) > 1 + _ROUNDING:
            raise ValueError(f"`prior` sums to {sum(priors.values()):.7g}, which is more than 1.")
        if not explained * (1 - _ROUNDING) <= evidence <= explained + others + _ROUNDING:
            raise ValueError(
                f"`evidence` must be from {explained:.7g} to {explained + others:.7g} to agree with these priors and "
                f"likelihoods, but got {evidence!r}."
            )
        if missing and (len(missing) > 1 or abs(priors[missing[0]] - others) > _ROUNDING):
            raise ValueError(f"`likelihood` lacks {listing(missing)}. Add that, or leave it out of `prior` too.")
        likelihoods |= {name: max(evidence - explained, 0) / (others or 1) for name in missing}
    if evidence == 0:
        raise ValueError("The observation has probability 0 under every hypothesis, so there is no posterior.")

    names = pl.Series(list(priors), strict=False)
    table = pl.DataFrame({"hypothesis": names, "prior": priors.values(), "likelihood": map(likelihoods.get, priors)})
    joint = pl.col("prior") * pl.col("likelihood")
    return table.with_columns(joint=joint, posterior=joint / evidence)


def conditional_probability(frame: Frame, event: pl.Expr | str, *, given: pl.Expr | str) -> float:
    """P(event | given): of the rows where `given` is true, the share where `event` is too.

    Each is a Boolean expression or column. Rows where either is null are left out.

    Examples
    --------
    >>> wide = pl.col("sepal_width") > 3.5
    >>> round(tn.conditional_probability(tn.datasets.iris(), pl.col("species") == "setosa", given=wide), 3)
    0.842
    """
    rows = as_polars(frame).lazy()
    conditions = {}
    for argument, condition in ("event", event), ("given", given):
        require(rows, **{argument: condition.meta.root_names() if isinstance(condition, pl.Expr) else [condition]})
        conditions[argument] = col(condition) if isinstance(condition, str) else condition
        if (dtypes := rows.select(conditions[argument]).collect_schema().dtypes()) != [pl.Boolean]:
            raise TypeError(f"`{argument}` must be true or false for each row, but is {listing(dtypes)}.")
    both = rows.with_columns(**conditions)
    share: float | None = both.filter("given").select(pl.col("event").mean()).collect().item()
    if share is None:
        raise ValueError("`given` is true in no row where `event` is known, so the probability is undefined.")
    return share


def beta_binomial(
    successes: int, trials: int, *, prior: tuple[float, float] = (1, 1), level: float = 0.95
) -> pl.DataFrame:
    """The posterior of a proportion, Beta(a, b), in one row: `a`, `b`, `mean`, `lower` and `upper`.

    Parameters
    ----------
    prior
        The a and b of the beta prior. The default is uniform.
    level
        The probability between `lower` and `upper`. The two tails are equal.

    Examples
    --------
    >>> tn.beta_binomial(118, 129)
    shape: (1, 5)
    ┌───────┬──────┬──────────┬──────────┬──────────┐
    │ a     ┆ b    ┆ mean     ┆ lower    ┆ upper    │
    │ ---   ┆ ---  ┆ ---      ┆ ---      ┆ ---      │
    │ f64   ┆ f64  ┆ f64      ┆ f64      ┆ f64      │
    ╞═══════╪══════╪══════════╪══════════╪══════════╡
    │ 119.0 ┆ 12.0 ┆ 0.908397 ┆ 0.853643 ┆ 0.951389 │
    └───────┴──────┴──────────┴──────────┴──────────┘
    """
    trials = check_whole("trials", trials, least=0)
    successes = check_whole("successes", successes, least=0, most=trials)
    tail = (1 - check_number("level", level, high=1, strict=True)) / 2
    if not (isinstance(prior, tuple | list) and len(prior) == 2):
        raise TypeError(f"`prior` must be a pair (a, b), but got {prior!r}.")
    a, b = (check_number("prior", value, strict=True) for value in prior)
    a, b = a + successes, b + (trials - successes)
    lower, upper = betaincinv(a, b, [tail, 1 - tail])
    return pl.DataFrame({"a": a, "b": b, "mean": a / (a + b), "lower": lower, "upper": upper})
