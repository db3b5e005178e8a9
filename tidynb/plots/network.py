"""Pairs of words as a network."""

import networkx as nx
import numpy as np
import plotnine as p9
import polars as pl

from tidynb._core.checks import check_whole, listing
from tidynb._core.frames import Frame, as_polars, col, require_numeric, require_one
from tidynb.plots import style
from tidynb.plots.lettering import Lettering, literal, literals
from tidynb.plots.placing import Places, place_labels
from tidynb.tables.top_n import top_n

# In inches: the length of a link, and the room around each connected group.
_LINK, _MARGIN = 0.6, (0.55, 0.3)


def plot_word_network(
    pairs: Frame, item1: str = "item1", item2: str = "item2", value: str | None = None, *, n: int = 60
) -> p9.ggplot:
    """The `n` strongest pairs as links between words, thicker where stronger.

    `item1` is on the left where the layout allows.

    Parameters
    ----------
    pairs
        The result of a `pairwise_` verb, or counts of bigrams split into two columns.
    value
        By default, the only other column.

    Examples
    --------
    >>> pairs = pl.DataFrame({"item1": ["fig", "fig"], "item2": ["jam", "oak"], "n": [5, 2]})
    >>> plot = tn.plot_word_network(pairs)
    """
    table = as_polars(pairs, "pairs")
    schema = require_one(table, item1=item1, item2=item2)
    if value is None:
        if len(others := [name for name in schema if name not in (item1, item2)]) != 1:
            raise ValueError(f"Name the strength of a pair with `value=`. The other columns are: {listing(others)}.")
        value = others[0]
    require_numeric(require_one(table, item1=item1, item2=item2, value=value), value=value)
    n = check_whole("n", n, most=300)
    a, b = pl.col("a"), pl.col("b")
    rows = table.lazy().select(
        a=col(item1).cast(pl.String), b=col(item2).cast(pl.String), value=col(value).cast(pl.Float64)
    )
    # A pair may be there both ways round, so twice as many are enough.
    rows = top_n(rows.filter(a != b, pl.col("value").is_finite()), 2 * n, "value", with_ties=False)
    either_way = pl.struct(first=pl.min_horizontal(a, b), last=pl.max_horizontal(a, b))
    links = rows.filter(either_way.is_first_distinct()).head(n).collect()
    style.require_rows(links, f"no pair of different words has a {value!r}")

    names, points = _layout(nx.DiGraph(links.select("a", "b").rows()))
    lettering = Lettering([*names, value])
    widths = [lettering.width(name, style.SIZE) for name in names]
    # Spread out until every word has room.
    for spread in 1.12 ** np.arange(12):
        at = points * spread + _MARGIN
        size = at.max(axis=0) + _MARGIN
        start, end = (at[[names.index(name) for name in links[side]]] for side in "ab")
        lines = np.linspace(start, end, 25).reshape(-1, 2)
        centres = place_labels(at, widths, tuple(size), avoid=lines, dots=len(names), most=len(names), clearance=0.1)
        if not np.isnan(centres).any():
            break
    centres = np.where(np.isnan(centres), at, centres)

    nodes = pl.DataFrame(
        {"x": at[:, 0], "y": at[:, 1], "label_x": centres[:, 0], "label_y": centres[:, 1], "label": literals(names)}
    )
    links = links.with_columns(x=start[:, 0], y=start[:, 1], xend=end[:, 0], yend=end[:, 1])
    blank = p9.element_blank()
    return (
        style.chart(links, x="x", y="y")
        + p9.geom_segment(p9.aes(xend="xend", yend="yend", size="value"), color="#9DBFD9")
        + p9.geom_point(data=nodes.to_pandas(), color=style.BLUE, size=2.6, stroke=0)
        + style.words(p9.aes("label_x", "label_y", label="label"), nodes.to_pandas(), lettering)
        + p9.scale_size_continuous(range=(0.5, 2.6), labels=style.figures)
        + p9.coord_cartesian(xlim=(0, size[0]), ylim=(0, size[1]), expand=False)
        + p9.labs(size=literal(value))
        + style.theme(lettering, max(size[0] + 0.4, 5), size[1] + 1, grid="")
        + p9.theme(axis_text_x=blank, axis_text_y=blank, axis_title=blank)
    )


def _layout(graph: nx.DiGraph) -> tuple[list[str], Places]:
    """Each connected group by Kamada and Kawai's method, and the groups in rows, largest first."""
    names, shapes = [], []
    for members in sorted(
        map(sorted, nx.weakly_connected_components(graph)), key=lambda members: (-len(members), members)
    ):
        # Built in sorted order, so that the picture is the same on every run.
        part = nx.empty_graph(members)
        part.add_edges_from(sorted(graph.edges(members)))
        found = nx.kamada_kawai_layout(part)
        shape = np.array([found[name] for name in members])
        shape *= _LINK * 1.3 / np.median([np.linalg.norm(found[a] - found[b]) for a, b in part.edges])
        # Turned so that it lies flat.
        shape = shape @ np.linalg.svd(shape - shape.mean(axis=0))[2].T
        # Mirrored so that most pairs read from left to right.
        x = dict(zip(members, shape[:, 0], strict=True))
        if sum(np.sign(x[b] - x[a]) for a, b in graph.edges(members)) < 0:
            shape[:, 0] *= -1
        names += members
        shapes.append(shape - shape.min(axis=0))

    boxes = np.array([shape.max(axis=0) + 1.7 * np.array(_MARGIN) for shape in shapes])
    width = max(boxes[:, 0].max(), np.sqrt(2 * boxes.prod(axis=1).sum()))
    left = top = bottom = 0.0
    for shape, box in zip(shapes, boxes, strict=True):
        if left + box[0] > width:
            left, top = 0.0, bottom
        shape += (left, top - box[1])
        left, bottom = left + box[0], min(bottom, top - box[1])
    points = np.vstack(shapes)
    return names, points - points.min(axis=0)
