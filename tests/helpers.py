import polars as pl

import tidynb as tn


def tokens(texts, *args, **options):
    """All the tokens of one text or several."""
    frame = pl.DataFrame({"text": [texts] if isinstance(texts, str) else texts}, {"text": pl.String})
    return tn.unnest_tokens(frame, "token", "text", *args, **options)["token"].to_list()


def training(**classes):
    """`training(A=[1, 2], B=[3])` has the classes in `y` and the values in `x`."""
    return pl.DataFrame([(y, x) for y, values in classes.items() for x in values], ["y", "x"], orient="row")


def new(*values):
    return pl.DataFrame({"x": values})


def probabilities(model, frame):
    return model.augment(frame).select(pl.selectors.starts_with("prob_")).to_numpy()
