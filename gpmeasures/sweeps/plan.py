"""The plan of a sweep: the number of runs, and the distribution of each setting."""

import json
import math
import random
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from gpmeasures.errors import GpmeasuresError, check_field_ranges, format_suggestion
from gpmeasures.evolution.settings import Settings
from gpmeasures.io.text import prefix_errors_with_path, read_text

type PlanSource = Mapping[str, Any] | str | PathLike[str]

MAX_RUNS = 100_000
#: Settings that determine the rows or their split, which all runs share.
_SHARED_SETTINGS = ("preset", "validation_share", "test", "terminals", "objective", "joint")
#: Settings of `label_similarity`, which is fitted once for all runs.
_EMBEDDING_SETTINGS = ("embeddings", "embedding_model")
#: Settings that the sweep itself assigns.
_RESERVED_SETTINGS = ("seed", "split_seed", "folds")


@dataclass(frozen=True)
class Plan:
    """A validated plan. The field names are the keys of a plan file."""

    runs: int = 20
    seed: int = 0
    #: The seed of the split that all runs share. None means 0, or the value of a resumed sweep.
    split_seed: int | None = None
    #: The number of rows per label in the training and in the validation split. None keeps all.
    balanced: int | None = None
    #: For each setting, a value or a distribution: {min, max, log} or {choose}.
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_source(cls, source: PlanSource) -> Plan:
        """Return the plan in a TOML file or a mapping. A value of None selects the default."""
        if not isinstance(source, Mapping):
            with prefix_errors_with_path(Path(source)):
                return cls.from_source(tomllib.loads(read_text(Path(source), "utf-8")))
        known_keys = cls().to_dict().keys()
        for key in source:
            if key not in known_keys:
                hint = format_suggestion(key, known_keys) or "; settings go under [settings]"
                raise GpmeasuresError(f"unknown key {key}{hint}")
        return cls(**{key: value for key, value in source.items() if value is not None})

    def __post_init__(self) -> None:
        check_field_ranges(
            self, runs=(1, MAX_RUNS), seed=(0, 2**63), split_seed=(0, 2**63 - 1), balanced=(5, None)
        )
        if not isinstance(self.settings, Mapping):
            raise GpmeasuresError("settings must be a table: [settings]")
        for name in _RESERVED_SETTINGS:
            if name in self.settings:
                raise GpmeasuresError(f"{name} cannot be among a sweep's settings")
        for name in self.varied_settings:
            if name in (*_SHARED_SETTINGS, *_EMBEDDING_SETTINGS):
                raise GpmeasuresError(f"{name} must be the same in every run")
            for value in _list_boundary_values(name, self.settings[name]):
                Settings.from_preset(**self.fixed_settings | {name: value})
        self.sample_settings(0)

    @property
    def varied_settings(self) -> list[str]:
        """The sorted names of the settings that have a distribution."""
        return sorted(name for name, value in self.settings.items() if isinstance(value, Mapping))

    @property
    def fixed_settings(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.settings.items() if name not in self.varied_settings
        }

    @property
    def allows_lexical(self) -> bool:
        """Whether a run can have the setting `lexical`."""
        value = self.settings.get("lexical")
        return any(
            _list_boundary_values("lexical", value) if isinstance(value, Mapping) else [value]
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the entry `plan` of sweep.json."""
        return {
            "runs": self.runs,
            "seed": self.seed,
            "split_seed": self.split_seed,
            "balanced": self.balanced,
            "settings": self.settings,
        }

    def to_toml(self) -> str:
        """Return the text of an equivalent plan file."""
        header = _format_toml_pairs(self.to_dict() | {"settings": None})
        return "\n".join([*header, "", "[settings]", *_format_toml_pairs(self.settings)])

    def sample_settings(self, run_number: int) -> Settings:
        """Return the settings of one run, which depend only on the plan and `run_number`."""
        generator = random.Random(f"{self.seed} {run_number}")
        values = self.fixed_settings | {
            name: _sample_value(name, self.settings[name], generator)
            for name in self.varied_settings
        }
        return Settings.from_preset(
            **values, seed=generator.getrandbits(32), split_seed=self.split_seed
        )


def _format_toml_pairs(values: Mapping[str, Any]) -> list[str]:
    pairs = []
    for name, value in values.items():
        if isinstance(value, Mapping):
            pairs.append(f"{name} = {{ {', '.join(_format_toml_pairs(value))} }}")
        elif value is not None:
            pairs.append(f"{name} = {json.dumps(value, ensure_ascii=False)}")
    return pairs


def _list_boundary_values(name: str, distribution: Mapping[str, Any]) -> list[Any]:
    """Validate the distribution of the setting `name`, and return its choices or its bounds."""
    choices = distribution.get("choose")
    if len(distribution) == 1 and isinstance(choices, list) and choices:
        return choices
    bounds: list[Any] = [distribution.get("min"), distribution.get("max")]
    is_numeric = all(type(bound) in (int, float) for bound in bounds)
    if not is_numeric or distribution.keys() - {"min", "max", "log"}:
        raise GpmeasuresError(f"{name} needs {{min = …, max = …}} or {{choose = […]}}")
    if bounds[0] > bounds[1] or (distribution.get("log") and bounds[0] <= 0):
        raise GpmeasuresError(f"{name} needs min <= max, and with log, min above 0")
    return bounds


def _sample_value(name: str, distribution: Mapping[str, Any], generator: random.Random) -> Any:
    if "choose" in distribution:
        return generator.choice(distribution["choose"])
    low, high = distribution["min"], distribution["max"]
    if distribution.get("log"):
        value = math.exp(generator.uniform(math.log(low), math.log(high)))
    else:
        value = generator.uniform(low, high)
    rounded = float(f"{value:.4g}") if isinstance(getattr(Settings, name), float) else round(value)
    return min(max(rounded, low), high)
