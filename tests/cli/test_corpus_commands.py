import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from gpmeasures.cli import main


def test_count_reads_standard_input_and_prints_table():
    arguments = ["count", "-", "--min-freq", "2", "--counts-only"]
    result = CliRunner().invoke(main, arguments, input="red tape\nRed tape grows")
    assert result.stdout == "ngram\tf_a\tf_b\tf_ab\tN\nred tape\t2\t2\t2\t5\n"
    assert "1 candidate from 5 tokens" in result.stderr


def test_count_reads_word_lists_and_prints_summary(cli):
    files = {"c.txt": "red wugga grows\n" * 3, "l.txt": "wugga wug", "s.txt": "grows"}
    for name, text in (files | {"terms.txt": "red wug\nblue wug"}).items():
        Path(name).write_text(text)
    result = cli("count", "c.txt", "--lemmas=l.txt", "--stop-words=s.txt", "--lexicon=terms.txt")
    assert [line.split("\t")[:3] for line in result.stdout.splitlines()[1:]] == [
        ["red wug", "red wugga", "1"]
    ]
    assert "Found 1 of the list's 2 entries" in result.stderr


def test_commands_reject_input_as_output(cli):
    Path("c.txt").write_text("red tape")
    Path("labels.tsv").write_text("red tape\t1")
    assert (
        "is an input"
        in cli("count", "c.txt", "--labels=labels.tsv", "-o", "labels.tsv", code=1).output
    )
    assert "is an input" in cli("mark", "c.txt", "--terms=labels.tsv", "-o", "c.txt", code=1).output


def test_count_applies_encoding_to_word_lists(cli):
    Path("c.txt").write_text("cafés noirs\ncafés thé\n" * 3, "cp1252")
    Path("l.txt").write_text("cafés café", "cp1252")
    Path("s.txt").write_text("thé", "cp1252")
    result = cli("count", "c.txt", "--lemmas=l.txt", "--stop-words=s.txt", "--encoding=cp1252")
    assert [line.split("\t")[0] for line in result.stdout.splitlines()[1:]] == ["café noirs"]


def test_count_imports_no_slow_library_that_it_does_not_use(tmp_path):
    (tmp_path / "text.txt").write_text("red tape\n" * 3)
    code = (
        "import sys; from gpmeasures.cli import main; "
        "main(['count', 'text.txt', '--counts-only'], standalone_mode=False); "
        "print(sorted({'numba', 'scipy', 'deap', 'wordfreq'} & sys.modules.keys()))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output.splitlines()[-2:] == ["red tape\t3\t3\t3\t6", "[]"]
