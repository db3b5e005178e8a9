"""Two classes' words, side by side."""

from typing import Any

import numpy as np
import plotnine as p9
import polars as pl

from tidynb._core.checks import check_whole, listing
from tidynb._core.frames import Frame, as_polars
from tidynb.plots import style
from tidynb.plots.bars import diverging, totals
from tidynb.plots.lettering import Lettering, literal, literals
from tidynb.plots.placing import place_labels
from tidynb.tables.top_n import top_n

# The figure is square, and the axes and legend leave at least this much of it to the panel.
_FIGURE, _PANEL = 7.6, 6.3


def plot_word_comparison(
    frame: Frame,
    by: str,
    x: object,
    y: object,
    term: str = "word",
    value: str | None = "n",
    *,
    n: int = 1000,
    labels: int = 80,
) -> p9.ggplot:
    """Each word's share of class `x` against its share of class `y`, on log axes, with the diagonal.

    A word that either class lacks has no place on a log axis. `plot_word_difference` shows those too.

    Parameters
    ----------
    by, x, y
        The column of classes, and two of its values.
    n
        Draw this many of the commonest words.
    labels
        Name up to this many, as long as none overlaps, starting with those that differ most for their count.

    Examples
    --------
    >>> counts = tn.datasets.austen_books().pipe(tn.unnest_tokens, "word", "text").pipe(tn.count, "book", "word")
    >>> plot = tn.plot_word_comparison(counts, "book", "Emma", "Persuasion")
    """
    n, labels = check_whole("n", n, most=100_000), check_whole("labels", labels, least=0, most=1000)
    shared = _shares(frame, by, x, y, term, value).filter(pl.col("x") > 0, pl.col("y") > 0)
    style.require_rows(shared, f"{x!r} and {y!r} have no {term!r} in common")
    ratio = (pl.col("y") / pl.col("x")).log()
    telling = ratio.abs() / (1 / pl.col("n_x") + 1 / pl.col("n_y")).sqrt()
    data = top_n(top_n(shared, n, pl.col("x") + pl.col("y"), with_ties=False), n, telling)
    sides = _sides(x, y)
    data = data.with_columns(
        side=pl.Series(sides, dtype=pl.Enum(sides)).gather((data["y"] > data["x"]).cast(pl.UInt32))
    )

    logs = np.log10(data.select("x", "y").to_numpy())
    margin = max(0.07 * np.ptp(logs), 0.1)
    low, high = logs.min() - margin, logs.max() + margin
    scale = _PANEL / (high - low)
    candidates = data["term"].head(10 * labels)
    lettering = Lettering([*candidates, x, y])
    widths = [lettering.width(word, style.SIZE) for word in candidates]
    points = (logs - low) * scale
    centres = place_labels(points, widths, (_PANEL, _PANEL), avoid=points[:2000], dots=labels, most=labels)
    at = 10 ** (centres / scale + low)
    named = data.head(len(at)).with_columns(
        label_x=at[:, 0], label_y=at[:, 1], label=pl.Series(literals(candidates), dtype=pl.String)
    )
    named = named.drop_nans("label_x").to_pandas()

    steps = (
        [1]
        if high - low > 3.5
        else [1, 3]
        if high - low > 1.8
        else [1, 2, 5]
        if high - low > 0.8
        else [1, 1.5, 2, 3, 5, 7]
    )
    breaks = [step * 10.0**power for power in range(int(np.floor(low)), 1) for step in steps]
    axis: dict[str, Any] = {"limits": (10**low, 10**high), "expand": (0, 0), "breaks": breaks, "labels": style.percents}
    plot = (
        style.chart(data, x="x", y="y", color="side")
        + p9.geom_abline(color=style.GREY, linetype="dashed")
        + p9.geom_point(size=1.4, alpha=0.4, stroke=0, show_legend=False)
        + p9.scale_x_log10(**axis)
        + p9.scale_y_log10(**axis)
        + p9.coord_fixed()
        + style.key(sides)
        + p9.labs(x=f"share in {literal(x)}", y=f"share in {literal(y)}", color="")
        + style.theme(lettering, _FIGURE, _FIGURE)
    )
    if len(named):
        plot += p9.geom_point(data=named, size=2.2, stroke=0)
        plot += style.words(p9.aes("label_x", "label_y", label="label"), named, lettering)
    return plot


def plot_word_difference(
    frame: Frame, by: str, x: object, y: object, term: str = "word", value: str | None = "n", *, n: int = 25
) -> p9.ggplot:
    """Diverging bars for the `n` words whose share in class `x` differs most from their share in class `y`.

    Examples
    --------
    >>> counts = tn.datasets.austen_books().pipe(tn.unnest_tokens, "word", "text").pipe(tn.count, "book", "word")
    >>> plot = tn.plot_word_difference(counts, "book", "Emma", "Persuasion")
    """
    n = check_whole("n", n, most=style.MAX_BARS)
    differences = _shares(frame, by, x, y, term, value).select("term", value=pl.col("x") - pl.col("y"))
    top = top_n(differences, n, pl.col("value").abs(), with_ties=False)
    return diverging(top, "difference in share", _sides(x, y), labels=style.percents)


def _sides(x: object, y: object) -> list[str]:
    return [f"more in {x}", f"more in {y}"]


def _shares(frame: Frame, by: str, x: object, y: object, term: str, value: str | None) -> pl.DataFrame:
    """`term`, its counts `n_x` and `n_y`, and its shares `x` and `y`."""
    sums = totals(as_polars(frame), term, value, by).collect()
    classes = sums["group"].drop_nulls().unique().sort().to_list()
    style.require_rows(sums, f"no row has a {term!r}")
    if unknown := [name for name in (x, y) if name not in classes]:
        raise ValueError(
            f"`x` and `y` must be values of {by!r}, but got {listing(unknown)}. It has: {listing(classes, most=30)}."
        )
    if x == y:
        raise ValueError(f"`x` and `y` are both {x!r}. Name two different classes.")
    pair = [
        sums.filter(pl.col("group") == name).select("term", pl.col("value").alias(f"n_{side}"))
        for side, name in (("x", x), ("y", y))
    ]
    both = pair[0].join(pair[1], on="term", how="full", coalesce=True).with_columns(pl.col("n_x", "n_y").fill_null(0))
    if not all((both[name] >= 0).all() and both[name].sum() > 0 for name in ("n_x", "n_y")):
        raise ValueError(
            f"`value` must name a column of counts, but {value!r} has a negative one, or only zeros in a class."
        )
    return both.with_columns(x=pl.col("n_x") / pl.col("n_x").sum(), y=pl.col("n_y") / pl.col("n_y").sum())
