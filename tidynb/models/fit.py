"""Fitting a model on a table with a row per document."""

import itertools

from tidynb._frames import Frame, as_polars
from tidynb.models.inference import Spec, choose_columns, resolve
from tidynb.models.model import NaiveBayes
from tidynb.models.priors import Prior, check_prior
from tidynb.models.statistics import batches, gather


def naive_bayes(frame: Frame, label: str, *features: Spec, prior: Prior = None) -> NaiveBayes:
    """Fit a model of `label` from any mix of text, numbers and categories, in one pass over the table.

    Rows whose label is null or blank are left out, with a warning.

    Parameters
    ----------
    features
        Families such as `multinomial("text")` and `gaussian("price", "year")`. A bare name or selector has its
        family inferred: numbers are Gaussian, prose is multinomial, and other strings, Enums and Booleans are
        categorical. With no features, every other column is one.
    prior
        "uniform", or a mapping from each class to its probability. By default, each class's share of the rows.

    Examples
    --------
    >>> wines = pl.DataFrame(
    ...     {
    ...         "kind": ["dry", "dry", "sweet", "sweet"],
    ...         "note": ["tart and lean", "lean tart plum", "rich fig jam", "honey and fig"],
    ...         "sugar": [2, 4, 45, 90],
    ...     }
    ... )
    >>> model = tn.naive_bayes(wines, "kind")
    >>> model
    Naive Bayes for 'kind', from 4 rows
    <BLANKLINE>
    class  rows   prior
    dry       2  0.5000
    sweet     2  0.5000
    <BLANKLINE>
    feature  family
    note     multinomial  8 terms, alpha=1
    sugar    gaussian     ddof=1
    >>> model.predict(pl.DataFrame({"note": ["fig and plum"], "sugar": [30]})).item()
    'sweet'
    """
    table = as_polars(frame)
    chosen = choose_columns(table, label, features)
    whole = any(spec and not spec.template.mergeable for spec in chosen.values())
    frames = batches(table, [label, *chosen], whole=whole)
    first = next(frames)
    resolved = resolve(chosen, first, label)
    prior = check_prior(prior, resolved)
    frames = itertools.chain([first], frames)
    del first
    statistics = gather(frames, label, resolved)
    statistics.check(label, resolved, table.collect_schema())
    return NaiveBayes(label, resolved, statistics, prior)
