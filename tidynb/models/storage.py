"""Saving and loading a model. docs/saving.md describes the file."""

import dataclasses
import io
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from tidynb._core.checks import PathLike, as_path, check_number
from tidynb._core.labels import classes_of
from tidynb.models import families, format_1  # noqa: F401
from tidynb.models.feature import FAMILIES, Feature
from tidynb.models.posterior import Calibration
from tidynb.models.priors import check_prior
from tidynb.models.state import CountColumns, State
from tidynb.models.statistics import MAX_CLASSES, Statistics
from tidynb.text.tokenizer import Tokenizer

FORMAT, VERSION = "tidynb", 2


def save(model: State, path: PathLike) -> None:
    target = as_path(path).resolve()
    if target.is_dir() or not target.parent.is_dir():
        problem = "it is a folder" if target.is_dir() else f"the folder {target.parent} doesn't exist"
        raise OSError(f"Can't save to {path}: {problem}.")
    # The rename below would replace a file that may not be written to.
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(f"Can't save to {path}: the file is read-only.")
    members = _members(model)
    draft = target.with_name(f".{uuid.uuid4().hex}.tidynb")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            with zipfile.ZipFile(file, "w") as archive:
                for name, content in members.items():
                    archive.writestr(zipfile.ZipInfo(name), content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _members(model: State) -> dict[str, bytes]:
    statistics, prior = model.statistics, model.prior
    about = {
        "format": FORMAT,
        "version": VERSION,
        "label": model.label,
        "features": [_describe(feature) for feature in model.features],
        "prior": [prior[name] for name in model.classes] if isinstance(prior, Mapping) else prior,
        "count_columns": model.count_columns and dataclasses.asdict(model.count_columns),
        "calibration": model.calibration and dataclasses.asdict(model.calibration),
        "held_out_accuracy": model.held_out_accuracy,
    }
    tables = {"classes": pl.DataFrame({"label": statistics.classes, "n": statistics.sizes})}
    for place, (feature, found) in enumerate(zip(model.features, statistics.features, strict=True)):
        tables |= {f"feature-{place}{ending}": table for ending, table in feature.tables(found).items()}
    tables |= {name: table for name, table in [("tuning", model.tuning), ("parts", model.parts)] if table is not None}
    members = {"model.json": json.dumps(about, indent=1).encode()}
    for name, table in tables.items():
        table.write_parquet(buffer := io.BytesIO())
        members[f"{name}.parquet"] = buffer.getvalue()
    return members


def _describe(feature: Feature) -> dict[str, Any]:
    settings = feature.settings()
    if tokenizer := settings.get("tokenizer"):
        if callable(tokenizer.token):
            raise ValueError(
                f"The tokenizer of {feature.column!r} is a function, and a saved model holds no code. Use one of "
                "the built-in kinds, such as Tokenizer('matches', pattern=...), or pickle the model."
            )
        settings["tokenizer"] = dataclasses.asdict(tokenizer)
    return {"family": feature.family, "column": feature.column, **settings}


def load(path: PathLike) -> State:
    with as_path(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            about = json.loads(_read(archive, "model.json"))
            if about["format"] != FORMAT or about["version"] < 1:
                raise ValueError("it is of another format")
            if about["version"] <= VERSION and all(each["family"] in FAMILIES for each in about["features"]):
                names = [name for name in archive.namelist() if name.endswith(".parquet")]
                tables = {name.removesuffix(".parquet"): pl.read_parquet(_read(archive, name)) for name in names}
                return _model(*format_1.upgraded(about, tables) if about["version"] == 1 else (about, tables))
        except (Exception, pl.exceptions.PanicException) as error:
            raise ValueError(
                f"{path} is not a tidynb model, or is truncated or damaged ({type(error).__name__}: {error})."
            ) from error
    raise ValueError(
        f"{path} was saved by a newer tidynb: it has format version {about['version']}, or a family that this "
        f"release lacks. This one reads up to version {VERSION}. Upgrade tidynb."
    )


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    # `save` doesn't compress the archive, so a small file can't unpack to a huge one here.
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED and archive.getinfo(name).file_size > 2**28:
        raise ValueError(f"{name} is compressed, and too large")
    return archive.read(name)


def _model(about: dict[str, Any], tables: dict[str, pl.DataFrame]) -> State:
    classes, sizes = tables["classes"].select("label", pl.col("n").cast(pl.Float64))
    if not (2 <= len(classes) <= MAX_CLASSES and classes.equals(classes_of(classes))):
        raise ValueError("the classes are not distinct and in order")
    if not ((sizes > 0) & sizes.is_finite()).fill_null(False).all():
        raise ValueError("a class has no rows")
    features, statistics = [], []
    for place, description in enumerate(about["features"]):
        feature, name = _feature(**description), f"feature-{place}"
        own = {key.removeprefix(name): table for key, table in tables.items() if f"{key}-".startswith(f"{name}-")}
        for table in own.values():
            _check_table(feature, table, len(classes))
        statistics.append(feature.restored(own, len(classes)))
        features.append(feature.resumed(statistics[-1]))
    if not features or not all(isinstance(name, str) for name in (about["label"], *(f.column for f in features))):
        raise ValueError("the columns have no names")

    prior, names, accuracy = about["prior"], about["count_columns"], about["held_out_accuracy"]
    calibration = about["calibration"] and _calibration(len(features), len(classes), **about["calibration"])
    return State(
        about["label"],
        tuple(features),
        Statistics(classes, sizes.to_numpy(), tuple(statistics)),
        check_prior(
            dict(zip(classes, prior, strict=True)) if isinstance(prior, list) else prior,
            () if calibration else features,
        ),
        names and CountColumns(**names),
        calibration,
        tables.get("tuning"),
        tables.get("parts"),
        accuracy and check_number("held_out_accuracy", accuracy, high=1),
    )


def _calibration(features: int, classes: int, temperature: list[float] | None, **fields: list[float]) -> Calibration:
    limits = {"weights": (features, 0, 1e12), "exponents": (features, -10, 10), "intercepts": (classes, -1e6, 1e6)}
    if any(len(fields[name]) != size for name, (size, *_) in limits.items()):
        raise ValueError("the calibration is for other features or classes")
    checked = [tuple(check_number(name, each, *span) for each in fields[name]) for name, (_, *span) in limits.items()]
    weights, exponents, intercepts = checked
    if not temperature:
        return Calibration(weights, exponents, intercepts)
    shared = check_number("temperature", temperature[0], strict=True), check_number("exponent", temperature[1], -10, 10)
    return Calibration(weights, exponents, intercepts, shared)


def _feature(family: str, **fields: Any) -> Feature:
    if fields.get("tokenizer"):
        fields["tokenizer"] = Tokenizer(**fields["tokenizer"])
    return FAMILIES[family](**fields)


def _check_table(feature: Feature, table: pl.DataFrame, classes: int) -> None:
    """scipy trusts its indices, so a class number out of range must never reach it."""
    strings = [name for name in ("term", "word", "stem") if name in table]
    # A blend's weights are an array for each term or element, with one for each class.
    arrays = [name for name, dtype in table.schema.items() if dtype == pl.Array]
    numbers = table.drop(*strings, *arrays).cast(pl.Float64)
    labels = table.get_column("label", default=pl.Series([0]))
    if not (
        all(table[name].dtype == pl.String and not table[name].has_nulls() for name in strings)
        and all(column.is_finite().fill_null(False).all() for column in numbers)
        and all((column >= 0).all() for column in numbers.drop("mean", "value", strict=False))
        and all(np.isfinite(table[name].to_numpy()).all() for name in arrays)
        and labels.dtype.is_integer()
        and (labels < classes).all()
    ):
        raise ValueError(f"the statistics of {feature.column!r} are impossible")
