"""The commands, flags and choices of the first release. These lists may only grow."""

import click
import pytest

from gpmeasures.cli import main

#: `--flag=value` is one choice of `--flag`.
COMMAND_OPTIONS = {
    "workbench": """
        --project --labels --port --no-browser -n --length --min-freq --language --stop-words
        --lemmas --spacy --format --format=text --format=tagged --format=vertical --format=conllu
        --columns --tag-map --wrapped --document-per-file --encoding -j --jobs -q --quiet
    """,
    "count": """
        -o --output -n --length --min-freq --pattern --no-filter --window --relation
        --relation=adjective-noun --relation=verb-object --relation=verb-subject --lexicon
        --labels --counts-only --semantic --space --save-space --preset --preset=default
        --preset=thesis --contexts --contexts=nearest --contexts=window --contexts=document --span
        --words --context-words --weight --weight=ppmi --weight=pmi --weight=local-mi
        --weight=log-entropy --weight=tf-idf --weight=none --smoothing --reduction --reduction=svd
        --reduction=random --reduction=none --dimensions --similarity --similarity=cosine
        --similarity=dice --similarity=jaccard --neighbours --dilation --language --stop-words
        --lemmas --spacy --format --format=text --format=tagged --format=vertical --format=conllu
        --columns --tag-map --wrapped --document-per-file --encoding -j --jobs -q --quiet
        --cluster --shard-size
    """,
    "sample": """
        -o --output --size --bands -m --measure --annotator --overlap --ratings --seed -n --length
        --encoding
    """,
    "agreement": """
        -o --output --disputed --verdicts --empty-is-no --encoding --json
    """,
    "evolve": """
        -o --output --labels --verdicts --empty-is-no --resume --overwrite --preset
        --preset=default --preset=paper --seed -j --jobs --runs --population --generations
        --patience --max-size --objective --objective=f1 --objective=ap --objective=spearman
        --objective=top1 --parsimony --precision-weight --sum-steps --mutation-rate
        --validation-share --operators --no-seeds --seed-formula --folds --no-test --counts-only
        --terminal --stop-words --label-column --encoding --json -q --quiet
    """,
    "compare": """
        -f --formula --measure --all --trees -k --resamples --pr-curve --learning-curve --sheet
        --judged --export --export=latex --export=markdown --opaque -n --length --terminal
        --label-column --encoding --json
    """,
    "inspect": """
        --size --picture --export --export=infix --export=latex --export=sympy --export=numpy
        --mistakes --opaque -n --length --json
    """,
    "report": """
        -o --output --encoding
    """,
    "extract": """
        -m --measure -o --output --top --drop-fragments --fit --terminal -n --length --min-freq
        --pattern --no-filter --window --relation --relation=adjective-noun --relation=verb-object
        --relation=verb-subject --space --language --stop-words --lemmas --spacy --format
        --format=text --format=tagged --format=vertical --format=conllu --columns --tag-map
        --wrapped --document-per-file --encoding -j --jobs -q --quiet
    """,
    "mark": """
        -t --terms -o --output --style --style=join --style=highlight --style=html --top
        --language --stop-words --lemmas --spacy --format --format=text --format=tagged
        --format=vertical --format=conllu --columns --tag-map --wrapped --document-per-file
        --encoding -j --jobs -q --quiet
    """,
    "sweep": """
        -o --output -j --jobs --cluster -n --length --label-column --encoding --json -q --quiet
    """,
    "measures": """
        -n --length --all --json
    """,
    "compositionality": """
        --labels -o --output --min-freq --space --save-space --preset --preset=default
        --preset=thesis --contexts --contexts=nearest --contexts=window --contexts=document --span
        --words --context-words --weight --weight=ppmi --weight=pmi --weight=local-mi
        --weight=log-entropy --weight=tf-idf --weight=none --smoothing --reduction --reduction=svd
        --reduction=random --reduction=none --dimensions --similarity --similarity=cosine
        --similarity=dice --similarity=jaccard --neighbours --dilation --language --stop-words
        --lemmas --spacy --format --format=text --format=tagged --format=vertical --format=conllu
        --columns --tag-map --wrapped --document-per-file --encoding -j --jobs -q --quiet
    """,
    "neighbours": """
        --top
    """,
    "compounds": """
        --gold --source-corpus -o --output --dictionary --corpus --index --language --links
        --splits --templates --unattested --spacy --format --format=text --format=tagged
        --format=vertical --format=conllu --columns --tag-map --wrapped --document-per-file
        --encoding -j --jobs -q --quiet
    """,
    "translate": """
        --file -m --measure --fit --top -o --output --dictionary --corpus --index --language
        --links --splits --templates --unattested --spacy --format --format=text --format=tagged
        --format=vertical --format=conllu --columns --tag-map --wrapped --document-per-file
        --encoding -j --jobs -q --quiet
    """,
}


@pytest.mark.parametrize("command_name", COMMAND_OPTIONS)
def test_command_keeps_released_options(command_name):
    options = set()
    for parameter in main.get_command(click.Context(main), command_name).params:
        for flag in parameter.opts + parameter.secondary_opts:
            choices = getattr(parameter.type, "choices", ())
            options |= {flag, *(f"{flag}={choice}" for choice in choices)}
    assert set(COMMAND_OPTIONS[command_name].split()) - options == set()


@pytest.mark.parametrize("flag", ["-h", "--help"])
@pytest.mark.parametrize("command_name", COMMAND_OPTIONS)
def test_command_accepts_help_flag(cli, command_name, flag):
    assert f" {command_name} [OPTIONS]" in cli(command_name, flag).stdout


def test_main_accepts_version_flag(cli):
    assert "version" in cli("--version").stdout
