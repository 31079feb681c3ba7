from corpora import write_file

from gpmeasures import extract, mark


def test_mark_prefers_longer_then_earlier_term(tmp_path):
    path = write_file(
        tmp_path, "  The United States Congress; united  states.\n\nred tape dispenser"
    )
    terms = ["united states", "tape dispenser", "red tape", "united states congress"]
    assert (
        mark(path, terms) == "  The United_States_Congress; united_states.\n\nred tape_dispenser\n"
    )
    assert "[[united  states]]." in mark(path, terms, style="highlight", top=1)


def test_mark_matches_unseen_inflections(tmp_path):
    source = write_file(tmp_path, "kibernetička sigurnost\nkibernetičke sigurnosti\n" * 2)
    terms = extract(source, "frequency", language="hr")
    other = write_file(tmp_path, "O kibernetičkoj sigurnosti.", "other.txt")
    assert mark(other, terms, language="hr") == "O kibernetičkoj_sigurnosti.\n"


def test_mark_escapes_html(tmp_path):
    page = mark(write_file(tmp_path, "<script> red tape & co"), ["red tape"], style="html")
    assert page.endswith("&lt;script&gt; <mark>red tape</mark> &amp; co\n")


def test_mark_reconstructs_annotated_sentences(tmp_path):
    document = "<doc>\n<s>\nred\tJJ\tred\ntapes\tNNS\ttape\n<g/>\n.\t.\t.\n</s>\n</doc>\n"
    marked_text = mark(write_file(tmp_path, document * 2, "c.vrt"), ["red tape"])
    assert marked_text.strip() == "red_tapes.\n\nred_tapes."


def test_mark_matches_term_at_end_of_shard(tmp_path):
    # Unlike raw text, a CoNLL-U shard does not end with a boundary token.
    empty_columns = "\t_" * 7
    path = write_file(
        tmp_path, f"1\tred\tred{empty_columns}\n2\ttape\ttape{empty_columns}\n", "c.conllu"
    )
    assert mark(path, ["red tape"]) == "red_tape\n"


def test_mark_prefers_phrase_to_single_word(tmp_path):
    path = write_file(tmp_path, "red tape and blue tape")
    assert mark(path, ["tape", "red tape"], style="highlight") == "[[red tape]] and blue [[tape]]\n"
