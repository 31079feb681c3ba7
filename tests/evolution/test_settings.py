from dataclasses import fields

import pytest

from gpmeasures import Settings
from gpmeasures.evolution.settings import SettingsKeywords


def test_paper_preset_uses_published_fitness():
    settings = Settings.from_preset("paper", parsimony=0.05, max_size=200)
    assert settings.compute_fitness(settings.compute_quality(0.8, 0.1), 50) == pytest.approx(
        0.8 + 0.05 * 0.75
    )


def test_settings_keywords_match_fields():
    assert list(SettingsKeywords.__annotations__) == [field.name for field in fields(Settings)]
