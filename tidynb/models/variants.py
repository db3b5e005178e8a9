"""The same columns with other families or settings, for `tune` and the scikit-learn classifier."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from tidynb._core.checks import check_choice, listing
from tidynb.models import families
from tidynb.models.families.numeric import NumericFeature
from tidynb.models.families.text import TextFeature
from tidynb.models.feature import FAMILIES, Feature

#: The settings that change a family, and the features that each is for.
FAMILY_SETTINGS: dict[str, type] = {"family": TextFeature, "numeric": NumericFeature}


def varied(features: Sequence[Feature], settings: Mapping[str, Any]) -> tuple[Feature, ...]:
    """Give each setting to every feature that has it."""
    # Poisson and binned features stay so, if there are densities for `numeric` to change.
    has_densities = any(isinstance(each, NumericFeature) and each.is_density for each in features)
    result = []
    for feature in features:
        for name, kind in FAMILY_SETTINGS.items():
            is_kept = has_densities and isinstance(feature, NumericFeature) and not feature.is_density
            if name in settings and isinstance(feature, kind) and not is_kept:
                check_choice(name, settings[name], family_names(kind))
                feature = _as_family(feature, settings[name])
        own = {name: settings.get(name, value) for name, value in feature.settings().items()}
        result.append(dataclasses.replace(feature, **own))
    return tuple(result)


def family_names(kind: type) -> list[str]:
    """Those that a user can ask for, which have a function of their name."""
    return [name for name, family in FAMILIES.items() if issubclass(family, kind) and hasattr(families, name)]


def setting_names(features: Sequence[Feature]) -> list[str]:
    """The settings that these features have."""
    kinds = [name for name, kind in FAMILY_SETTINGS.items() if any(isinstance(each, kind) for each in features)]
    return list(dict.fromkeys([*kinds, *(name for feature in features for name in feature.settings())]))


def check_used(argument: str, names: Sequence[str], allowed: Sequence[str]) -> None:
    if unused := [name for name in names if name not in allowed]:
        raise ValueError(f"{argument} sets {listing(unused)}, but these features take only {listing(allowed)}.")


def _as_family(feature: Feature, family: str) -> Feature:
    """The family's defaults, but for the settings that the feature shares with it."""
    if family == feature.family:
        return feature
    default = getattr(getattr(families, family), family)(feature.column).on(feature.column)
    shared = {name: value for name, value in feature.settings().items() if name != "weight"}
    result: Feature = type(default)(
        feature.column, **{name: shared.get(name, value) for name, value in default.settings().items()}
    )
    return result
