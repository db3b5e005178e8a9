"""The chart of what `tune` tried."""

from typing import Any

import plotnine as p9
import polars as pl

from tidynb._core.checks import check_choice
from tidynb.models.model import NaiveBayes
from tidynb.plots import style
from tidynb.plots.lettering import Lettering, literals


def plot_tuning(model: NaiveBayes, metric: str = "kappa") -> p9.ggplot:
    """The held-out `metric` of each candidate that `tune` tried, with a ring on the one that it chose.

    Examples
    --------
    >>> plot = tn.plot_tuning(tn.tune(tn.datasets.iris(), "species", folds=3))
    """
    if not isinstance(model, NaiveBayes) or model.tuning is None:
        raise TypeError("`model` must be the result of tn.tune, which holds the table of candidates.")
    table = model.tuning
    split = table.columns.index("accuracy")
    check_choice("metric", metric, table.columns[split:])
    settings = [name for name in table.columns[:split] if table[name].n_unique() > 1] or table.columns[:split]
    numbers = [name for name in settings if table[name].dtype.is_numeric() and not table[name].has_nulls()]
    along = max(numbers, key=lambda name: table[name].n_unique(), default=None)

    def described(names: list[str]) -> pl.Series:
        parts = [
            pl.format(
                "{} " * table[name].dtype.is_numeric() + "{}", *[pl.lit(name)] * table[name].dtype.is_numeric(), name
            )
            for name in names
        ]
        text = pl.concat_str(parts, separator=", ", ignore_nulls=True) if parts else pl.lit("")
        return table.with_columns(text=text)["text"]

    table = table.with_columns(value=pl.col(metric)).with_row_index("place")
    style.require_rows(table.drop_nulls("value"), f"{metric!r} is undefined for every candidate")
    ring: dict[str, Any] = {"size": 6, "fill": "none", "color": style.INK, "stroke": 0.8}
    if along is None:
        style.require_few(table.height, style.MAX_BARS, "candidates")
        data = table.select("place", "value", candidate=style.categories(described(settings).reverse()).reverse())
        lettering = Lettering(data["candidate"])
        size = lettering.widest(data["candidate"], style.SIZE) + 4.5, 0.35 * data.height + 1
        return (
            style.chart(data, x="value", y="candidate")
            + p9.geom_point(color=style.BLUE, size=3, stroke=0)
            + p9.geom_point(data=data.head(1).to_pandas(), **ring)
            + p9.scale_x_continuous(labels=style.figures, expand=(0.1, 0))
            + p9.scale_y_discrete(labels=literals)
            + p9.labs(x=metric, y="")
            + style.theme(lettering, *size)
        )

    others = [name for name in settings if name != along]
    coloured = [name for name in others if table[name].n_unique() <= len(style.PALETTE)][-1:]
    series, panel = described(coloured), described([name for name in others if name not in coloured])
    data = table.select("place", "value", setting=along, series=series, panel=panel).sort("panel", "series", "setting")
    data = data.with_columns(style.categories(data["series"]), style.categories(data["panel"]))
    names, panels = (data[name].unique().sort().to_list() for name in ("series", "panel"))
    style.require_few(len(panels), style.MAX_PANELS, "panels of candidates")
    lettering = Lettering([*names, *panels])
    width = max(3.4 if len(panels) > 1 else 5.5, lettering.widest(panels, style.SIZE + 1) + 0.3)
    rows, columns = style.layout(len(panels), width)
    low, high = data["setting"].to_numpy().min(), data["setting"].to_numpy().max()
    plot = (
        style.chart(data, x="setting", y="value", color="series")
        + (p9.geom_line(size=0.8) if data["setting"].n_unique() > 1 else None)
        + p9.geom_point(size=2.2, stroke=0)
        + p9.geom_point(data=data.filter(place=0).to_pandas(), **ring)
        + (p9.scale_x_log10 if 0 < 20 * low < high else p9.scale_x_continuous)(labels=style.figures)
        + p9.scale_y_continuous(labels=style.figures)
        + style.key(names)
        + p9.labs(x=along, y=metric, color=coloured[0] if coloured else "")
        + style.theme(lettering, columns * width + 0.7, rows * 3.2 + 1.1)
    )
    plot += None if coloured else p9.guides(color="none")
    return plot + style.facets("panel", columns) if len(panels) > 1 else plot
