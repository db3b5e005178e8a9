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

import polars as pl

from tidynb._checks import PathLike, as_path, check_number
from tidynb._labels import classes_of
from tidynb.models import families  # noqa: F401
from tidynb.models.count_table import CountColumns
from tidynb.models.feature import FAMILIES, Feature
from tidynb.models.model import NaiveBayes
from tidynb.models.posterior import Calibration
from tidynb.models.priors import check_prior
from tidynb.models.statistics import MAX_CLASSES, Statistics
from tidynb.text.tokenizer import Tokenizer

FORMAT, VERSION = "tidynb", 1


def save(model: NaiveBayes, path: PathLike) -> None:
    target = as_path(path).resolve()
    if target.is_dir() or not target.parent.is_dir():
        problem = "it is a folder" if target.is_dir() else f"the folder {target.parent} doesn't exist"
        raise OSError(f"Can't save to {path}: {problem}.")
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


def _members(model: NaiveBayes) -> dict[str, bytes]:
    statistics, prior = model._statistics, model._prior
    about = {
        "format": FORMAT,
        "version": VERSION,
        "label": model.label,
        "features": [_describe(feature) for feature in model.features],
        "prior": [prior[name] for name in model.classes] if isinstance(prior, Mapping) else prior,
        "count_columns": model._count_columns and dataclasses.asdict(model._count_columns),
        "calibration": model._calibration and dataclasses.asdict(model._calibration),
    }
    tables = {"classes": pl.DataFrame({"label": statistics.classes, "n": statistics.sizes})}
    tables |= {f"feature-{place}": table.sort(pl.all()) for place, table in enumerate(statistics.tables)}
    if model._tuning is not None:
        tables["tuning"] = model._tuning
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


def load(path: PathLike) -> NaiveBayes:
    """Read a model that `NaiveBayes.save` wrote. The file holds only data, so loading runs no code.

    Examples
    --------
    >>> tn.naive_bayes(tn.datasets.iris(), "species").save(folder / "iris.tidynb")
    >>> tn.load(folder / "iris.tidynb").classes
    ['setosa', 'versicolor', 'virginica']
    """
    with as_path(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            about = json.loads(_read(archive, "model.json"))
            if about["format"] != FORMAT or about["version"] < 1:
                raise ValueError("it is of another format")
            if about["version"] <= VERSION and all(each["family"] in FAMILIES for each in about["features"]):
                return _model(about, archive)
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


def _model(about: dict[str, Any], archive: zipfile.ZipFile) -> NaiveBayes:
    def table(name: str) -> pl.DataFrame:
        return pl.read_parquet(_read(archive, f"{name}.parquet"))

    classes, sizes = table("classes").select("label", pl.col("n").cast(pl.Int64))
    if not (2 <= len(classes) <= MAX_CLASSES and classes.equals(classes_of(classes))):
        raise ValueError("the classes are not distinct and in order")
    if not (sizes > 0).fill_null(False).all():
        raise ValueError("a class has no rows")
    features = tuple(_feature(**each) for each in about["features"])
    tables = tuple(table(f"feature-{place}") for place in range(len(features)))
    for feature, statistics in zip(features, tables, strict=True):
        _check_table(feature, statistics, len(classes))
    if not features or not all(isinstance(name, str) for name in (about["label"], *(f.column for f in features))):
        raise ValueError("the columns have no names")

    prior, names, calibration = about["prior"], about["count_columns"], about["calibration"]
    if calibration:
        check_number("temperature", calibration["temperature"], strict=True)
        check_number("exponent", calibration["exponent"], -10, 10)
    return NaiveBayes(
        about["label"],
        features,
        Statistics(classes, sizes.to_numpy(), tables),
        check_prior(dict(zip(classes, prior, strict=True)) if isinstance(prior, list) else prior, features),
        names and CountColumns(**names),
        calibration and Calibration(**calibration),
        table("tuning") if "tuning.parquet" in archive.namelist() else None,
    )


def _feature(family: str, **fields: Any) -> Feature:
    if fields.get("tokenizer"):
        fields["tokenizer"] = Tokenizer(**fields["tokenizer"])
    return FAMILIES[family](**fields)


def _check_table(feature: Feature, table: pl.DataFrame, classes: int) -> None:
    """scipy trusts its indices, so a class number out of range must never reach it."""
    numbers = table.drop("term", strict=False).cast(pl.Float64)
    counts = numbers.drop("mean", "value", strict=False)
    if not (
        table["label"].dtype.is_integer()
        and table.schema.get("term", pl.String) == pl.String
        and all(column.is_finite().fill_null(False).all() for column in numbers)
        and all((column >= 0).all() for column in counts)
        and (table["label"] < classes).all()
    ):
        raise ValueError(f"the statistics of {feature.column!r} are impossible")
