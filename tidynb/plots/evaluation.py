"""Charts of how well a classifier does."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import plotnine as p9
import polars as pl

from tidynb._core.frames import Frame, Polars, as_polars
from tidynb._core.labels import PROBABILITY_PREFIX
from tidynb.evaluate.confusion import ConfusionMatrix, confusion_matrix
from tidynb.evaluate.curves import calibration_curve, roc_curve
from tidynb.plots import style
from tidynb.plots.lettering import Lettering, literals

Scored: TypeAlias = Frame | Mapping[str, Frame]

_UNIT: dict[str, Any] = {
    "limits": (0, 1),
    "breaks": [0, 0.25, 0.5, 0.75, 1],
    "labels": style.figures,
    "expand": (0.03, 0),
}


def plot_confusion(scored: Frame | ConfusionMatrix, truth: str | None = None, estimate: str = "predicted") -> p9.ggplot:
    """The confusion matrix as tiles, shaded by each one's share of its true class. As in caret, predictions are rows.

    Examples
    --------
    >>> iris = tn.datasets.iris()
    >>> plot = tn.plot_confusion(tn.naive_bayes(iris, "species").augment(iris), "species")
    """
    if not isinstance(scored, ConfusionMatrix):
        if truth is None:
            raise TypeError("`truth` must name the column of true classes.")
        scored = confusion_matrix(scored, truth, estimate)
    style.require_few(scored.by_class.height, style.MAX_PANELS, "classes")
    cells = scored.table.with_columns(share=(pl.col("n") / pl.col("n").sum().over("truth")).fill_nan(0))
    cells = cells.with_columns(
        style.categories(cells["truth"]),
        style.categories(cells["predicted"].reverse()).reverse(),
        text=pl.Series([f"{n:,}" if n else "" for n in cells["n"]]),
        ink=pl.when(pl.col("share") > 0.6).then(pl.lit("white")).otherwise(pl.lit(style.INK)),
    )
    names = cells["predicted"].unique().to_list()
    lettering = Lettering(names)
    name_width, classes = lettering.widest(names, style.SIZE), scored.by_class.height
    tile = max(lettering.widest(cells["text"], style.SIZE) + 0.12, 0.33, min(3 / classes, 1))
    is_turned = name_width > tile - 0.08
    return (
        style.chart(cells, x="truth", y="predicted", fill="share")
        + p9.geom_tile(color="white", size=0.6)
        + p9.geom_text(p9.aes(label="text", color="ink"), size=style.SIZE)
        + p9.scale_color_identity()
        + p9.scale_fill_gradientn(
            ["#F1F5F9", "#A9CCE3", "#0072B2", "#004A75"], values=[0, 0.2, 0.75, 1], limits=(0, 1), labels=style.percents
        )
        + p9.scale_x_discrete(labels=literals, expand=(0, 0))
        + p9.scale_y_discrete(labels=literals, expand=(0, 0))
        + p9.labs(x="truth", y="predicted", fill="share of\ntrue class")
        + style.theme(
            lettering,
            tile * classes + name_width + 1.8,
            tile * len(names) + 0.7 + 0.72 * name_width * is_turned,
            grid="",
        )
        + p9.theme(legend_position="right")
        + (p9.theme(axis_text_x=p9.element_text(rotation=45, ha="right", va="top")) if is_turned else None)
    )


def plot_roc(scored: Scored, truth: str) -> p9.ggplot:
    """The ROC curve of each class against the rest, with its area. A mapping of names to tables compares models.

    Examples
    --------
    >>> iris = tn.datasets.iris()
    >>> plot = tn.plot_roc(tn.naive_bayes(iris, "species").augment(iris), "species")
    """
    x, y, curve = pl.col("x"), pl.col("y"), ("model", "label")
    points = _curves(
        scored,
        lambda table: roc_curve(_coarse(table), truth),
        truth,
        x=1 - pl.col("specificity"),
        y=pl.col("sensitivity"),
    )
    points = points.with_columns(area=(x.diff() * (y + y.shift()) / 2).sum().over(curve))
    # Both ends of every stretch that is a two-thousandth of the curve draw the same picture as all the points.
    step = ((x + y) * 1000).floor()
    points = points.filter((step.ne_missing(step.shift()) | step.ne_missing(step.shift(-1))).over(curve))
    area = pl.format("AUC {}", pl.col("area").round(3).cast(pl.Decimal(4, 3)))
    plot, is_faceted = _unit_square(points.with_columns(area=area), "1 − specificity", "sensitivity", note="area")
    plot += p9.geom_path(size=0.9)
    if is_faceted:
        notes = points.unique(curve).with_columns(
            area=area, x=0.98, y=0.02 + 0.09 * (pl.col("model").to_physical().max() - pl.col("model").to_physical())
        )
        plot += p9.geom_text(
            p9.aes(label="area"),
            notes.with_columns(series="model").to_pandas(),
            ha="right",
            va="bottom",
            size=style.SIZE,
            show_legend=False,
        )
    return plot


def _coarse(scored: Polars) -> Polars:
    """Many probabilities rounded down to 4,000 of their own values, which moves a curve by less than a pixel."""

    def rounded(column: pl.Series) -> pl.Series:
        p = column.alias("p").cast(pl.Float64)
        if len(p) < 20_000 or p.has_nulls() or not p.is_between(0, 1).all():
            return p
        steps = np.unique(np.append(np.random.default_rng(0).choice(p.to_numpy(), 4000), 0))
        return pl.Series(steps.take(np.searchsorted(steps, p.to_numpy(), side="right") - 1))

    chances = pl.selectors.starts_with(PROBABILITY_PREFIX) & pl.selectors.float()
    return scored.with_columns(chances.map_batches(rounded, pl.Float64))


def plot_calibration(scored: Scored, truth: str, *, bins: int = 10) -> p9.ggplot:
    """How often each class turns out true, against the probability given to it. The diagonal is perfect.

    Lines join the bins of ten rows or more. A mapping of names to tables compares models.

    Examples
    --------
    >>> plot = tn.plot_calibration(tn.cross_validate(tn.datasets.iris(), "species"), "species")
    """
    points = _curves(
        scored,
        lambda table: calibration_curve(table, truth, bins=bins),
        truth,
        x=pl.col("probability"),
        y=pl.col("observed"),
    )
    points = points.with_columns(log_n=pl.col("n").log10())
    plot, _ = _unit_square(points, "predicted probability", "observed share", facet=True)
    joined = points.filter(pl.col("n") >= 10).filter(pl.len().over("model", "label") > 1).with_columns(series="model")
    if joined.height:
        plot += p9.geom_line(data=joined.to_pandas(), size=0.7)
    # The area of a point grows with the logarithm of its rows.
    powers = list(range(len(str(points["n"].max()))))
    sizes = p9.scale_size_continuous(
        range=(1.5, 5), limits=(0, len(powers)), breaks=powers, labels=style.figures([10**power for power in powers])
    )
    return plot + p9.geom_point(p9.aes(size="log_n"), stroke=0) + sizes + p9.labs(size="rows")


def _curves(scored: Scored, measure: Callable[[Any], Any], truth: str, **axes: pl.Expr) -> pl.DataFrame:
    """Each model's curves, with `model` and `label` as Enums, and the points in `x` and `y`."""
    models = dict(scored) if isinstance(scored, Mapping) else {"": scored}
    style.require_few(len(models), len(style.PALETTE), "models")
    tables = [
        measure(as_polars(table, "scored"))
        .lazy()
        .with_columns(pl.col("label").cast(pl.String), model=pl.lit(str(name)), **axes)
        .collect()
        for name, table in models.items()
    ]
    points = pl.concat(tables).drop_nulls(["x", "y"]) if tables else pl.DataFrame()
    style.require_rows(points, f"there must be rows of two classes or more in {truth!r}")
    style.require_few(points["label"].n_unique(), style.MAX_PANELS, "classes")
    return points.with_columns(style.categories(points["model"]), style.categories(points["label"]))


def _unit_square(
    points: pl.DataFrame, x: str, y: str, *, facet: bool = False, note: str | None = None
) -> tuple[p9.ggplot, bool]:
    """The axes and the diagonal. One model's classes share a panel if they are few; otherwise colour is the model."""
    models, classes = (points[name].unique().sort().to_list() for name in ("model", "label"))
    facet = facet or len(models) > 1 or len(classes) > len(style.PALETTE)
    series = (
        points["model"] if facet else points.select(pl.format("{} ({})", "label", pl.col(note or "label"))).to_series()
    )
    points = points.with_columns(series=style.categories(series))
    names = points["series"].unique().sort().to_list()
    lettering = Lettering([*models, *classes])
    side = max(2.3 if len(classes) > 1 else 4, lettering.widest(classes, style.SIZE + 1) + 0.2) if facet else 4.8
    rows, columns = style.layout(len(classes) if facet else 1, side)
    legend = max(lettering.widest(names, style.SIZE), 0.3) + 0.6
    plot = (
        style.chart(points, x="x", y="y", color="series")
        + p9.geom_abline(color=style.GREY, linetype="dashed")
        + p9.scale_x_continuous(**_UNIT)
        + p9.scale_y_continuous(**_UNIT)
        + style.key(names)
        + p9.labs(x=x, y=y, color="")
        + style.theme(lettering, columns * side + 0.7 + legend, rows * (side + 0.25 * facet) + 0.6)
        + p9.theme(legend_position="right")
    )
    if names == [""]:
        plot += p9.guides(color="none")
    return plot + style.facets("label", columns) if facet else plot, facet
