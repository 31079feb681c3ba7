import pytest

from gpmeasures import GpmeasuresError, translate
from gpmeasures.compounds.templates import Template, load_templates


@pytest.mark.parametrize(
    ("compound", "translation", "template"),
    [
        ("kongekrabbe", "king crab", "E1 E2"),
        ("ansiktshår", "facial hair", "ADJ(E1) E2"),
        ("kvinneavis", "women's newspaper", "PL(E1)'s E2"),
        ("arbeideravis", "workers' newspaper", "PL(E1)'s E2"),
        ("dueflokk", "flock of pigeons", "E2 of PL(E1)"),
        ("keiserkrone", "crown of an emperor", "E2 of a E1"),
        ("luftstrøm", "airflow", "E1E2"),
        ("luftstrøm", "air-current", "E1-E2"),
    ],
)
def test_template_matches_corpus_phrase(corpus, dictionary, compound, translation, template):
    best = translate(compound, dictionary, corpus=corpus, measure="ref", top=2)
    row = best.set_index("translation").loc[translation]
    assert row.template == template
    assert row.score >= 1


@pytest.mark.parametrize(
    "text", ["E1", "E1 E1", "the E1 E2", "PL(E1 E2", "E1 E1E2", "E1 , E2", "E1 E2 E1"]
)
def test_from_text_rejects_invalid_template(text):
    with pytest.raises(GpmeasuresError, match="is no template"):
        Template.from_text(text)


def test_load_templates_adds_and_removes_templates():
    built_in = [template.text for template in load_templates()]
    # Bungum (2008) has 20 templates; templates.txt adds 2 spellings and 3 forms.
    assert len(built_in) == 20 + 2 + 3
    customized = load_templates(["E2 near E1", f"!{built_in[0]}", "!E2 under E1"])
    assert [template.text for template in customized] == [*built_in[1:], "E2 near E1"]
