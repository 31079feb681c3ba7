"""Small random corpora, and a brute-force reference implementation of counting."""

import math
import random
from collections import Counter, defaultdict
from typing import NamedTuple

import gpmeasures


class Token(NamedTuple):
    form: str
    tag: str
    lemma: str


NOMINAL_TAGS = {"NOUN", "PROPN", "ADJ"}
FUNCTION_TAGS = {"ADP", "DET"}
BREAK_TAGS = {"", "NUM", "PUNCT"}
TOKENS = [
    Token("red", "ADJ", "red"),
    Token("Red", "PROPN", "red"),
    Token("tape", "NOUN", "tape"),
    Token("tapes", "NOUN", "tape"),
    Token("tapes", "VERB", "tape"),
    Token("Čađa", "PROPN", "Čađa"),
    Token("null", "NOUN", "null"),
    Token("of", "ADP", "of"),
    Token("the", "DET", "the"),
    Token("very", "ADV", "very"),
    Token("007", "NUM", "007"),
    Token(",", "PUNCT", ","),
]
BORDER = Token("", "", "")
#: Indices in a context, which is an n-gram's tokens with two more on either side.
LEFT, FIRST, LAST, RIGHT = 1, 2, -3, -2


def make_documents(seed, document_count=6):
    """Return random documents, each a list of sentences of tokens."""
    rng = random.Random(seed)
    return [
        [rng.choices(TOKENS, k=rng.randint(1, 14)) for _ in range(rng.randint(1, 15))]
        for _ in range(document_count)
    ]


def format_vertical(corpus):
    def format_sentence(tokens):
        return "<s>\n" + "".join("\t".join(token) + "\n" for token in tokens) + "</s>\n"

    return "".join(
        "<text>\n" + "".join(map(format_sentence, document)) + "</text>\n" for document in corpus
    )


def format_conllu(corpus):
    def format_sentence(tokens):
        rows = (
            f"{index}\t{form}\t{lemma}\t{tag}\t_\t_\t0\tdep\t_\t_\n"
            for index, (form, tag, lemma) in enumerate(tokens, 1)
        )
        return "".join(rows) + "\n"

    return "".join("# newdoc\n" + "".join(map(format_sentence, document)) for document in corpus)


def format_text(corpus):
    def format_sentence(tokens):
        return " ".join(form for form, _, _ in tokens) + "\n"

    return "\n".join("".join(map(format_sentence, document)) for document in corpus)


def write_file(directory, text, name="corpus.txt"):
    """Write `text` (str or bytes) to `directory / name`, and return that path."""
    path = directory / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def count_ngrams(source, **options):
    """Return the count of each candidate. `min_freq` defaults to 1."""
    table = gpmeasures.count(source, **{"min_freq": 1} | options)
    return {
        row["ngram"]: row["f_" + "abcd"[: row["ngram"].count(" ") + 1]]
        for row in table.to_dict("records")
    }


def find_occurrences(corpus, max_length=5):
    """Map each n-gram of lemmas to a (document index, context) pair per occurrence."""
    occurrences = defaultdict(list)
    for document_index, document in enumerate(corpus):
        for sentence in document:
            padded = [BORDER, BORDER, *sentence, BORDER, BORDER]
            for length in range(1, max_length + 1):
                for start in range(len(sentence) - length + 1):
                    context = padded[start : start + length + 2 * FIRST]
                    occurrences[get_lemmas(context[FIRST:RIGHT])].append((document_index, context))
    return occurrences


def get_lemmas(tokens):
    return tuple(token.lemma.lower() for token in tokens)


def is_noun_phrase(tags):
    has_nominal_edges = {tags[0], tags[-1]} <= NOMINAL_TAGS
    has_noun = bool(set(tags) & {"NOUN", "PROPN"})
    return has_nominal_edges and has_noun and set(tags) <= NOMINAL_TAGS | FUNCTION_TAGS


def compute_statistics(ngram, occurrences):
    """Return the expected context and word statistics of `ngram`, by column name."""
    contexts, first_word_contexts, last_word_contexts = (
        [context for _, context in occurrences[key]] for key in (ngram, ngram[:1], ngram[-1:])
    )

    def compute_rate(index, predicate, sample=contexts):
        return sum(predicate(context[index]) for context in sample) / len(sample)

    def compute_tag_rate(index, tags, sample=contexts):
        return compute_rate(index, lambda token: token.tag in tags, sample)

    def compute_entropy(index):
        counts = Counter(context[index].lemma.lower() for context in contexts).values()
        return -sum(count / len(contexts) * math.log(count / len(contexts)) for count in counts)

    def compute_variety(index):
        words = [context[index].lemma.lower() for context in contexts]
        return sum(first != second for first in words for second in words) / len(words) ** 2

    def is_capitalised(token):
        return token.form[:1].isupper()

    extensions = Counter(
        (left, get_lemmas(span))
        for context in contexts
        for left, right in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
        for span in [context[FIRST - left : FIRST + len(ngram) + right]]
        if is_noun_phrase([token.tag for token in span])
    )
    extension_counts = [count for count in extensions.values() if count > 1]
    word_pairs = [key for key in occurrences if len(key) == 2 and all(map(str.isalpha, key))]
    min_partner_count = int(len(ngram) == 1)
    statistics = {
        "documents": len({document_index for document_index, _ in occurrences[ngram]}),
        "left_entropy": compute_entropy(LEFT),
        "right_entropy": compute_entropy(RIGHT),
        "left_variety": compute_variety(LEFT),
        "right_variety": compute_variety(RIGHT),
        "prominence": math.log(1 + len(contexts) / 5),
        "left_nominal": compute_tag_rate(LEFT, NOMINAL_TAGS),
        "right_nominal": compute_tag_rate(RIGHT, NOMINAL_TAGS),
        "left_determiner": compute_tag_rate(LEFT, {"DET"}),
        "left_numeral": compute_tag_rate(LEFT, {"NUM"}),
        "right_preposition": compute_tag_rate(RIGHT, {"ADP"}),
        "left_stop": compute_tag_rate(LEFT, FUNCTION_TAGS),
        "right_stop": compute_tag_rate(RIGHT, FUNCTION_TAGS),
        "left_break": compute_tag_rate(LEFT, BREAK_TAGS),
        "right_break": compute_tag_rate(RIGHT, BREAK_TAGS),
        "f_free": sum(
            not {context[LEFT].tag, context[RIGHT].tag} & NOMINAL_TAGS for context in contexts
        ),
        "capitalised": compute_rate(FIRST, is_capitalised),
        "capitalised_last": compute_rate(LAST, is_capitalised),
        "f_name": sum(
            is_capitalised(context[FIRST])
            and is_capitalised(context[LAST])
            and not is_capitalised(context[RIGHT])
            and not (is_capitalised(context[LEFT]) and context[LEFT - 1] != BORDER)
            for context in contexts
        ),
        "forms": len(
            {tuple(token.form.lower() for token in context[FIRST:RIGHT]) for context in contexts}
        ),
        "inflected": compute_rate(LAST, lambda token: token.form.lower() != token.lemma.lower()),
        "longer": len(extension_counts),
        "f_longer": sum(extension_counts),
        "nested": max(extension_counts, default=0) / len(contexts),
        "followers": max(min_partner_count, sum(first == ngram[0] for first, _ in word_pairs)),
        "predecessors": max(
            min_partner_count, sum(second == ngram[-1] for _, second in word_pairs)
        ),
        "first_before_nominal": compute_tag_rate(RIGHT, NOMINAL_TAGS, first_word_contexts),
        "first_after_adverb": compute_tag_rate(LEFT, {"ADV"}, first_word_contexts),
        "last_after_nominal": compute_tag_rate(LEFT, NOMINAL_TAGS, last_word_contexts),
        "last_after_determiner": compute_tag_rate(LEFT, {"DET"}, last_word_contexts),
        "last_letters": len(ngram[-1]),
    }
    return statistics | {
        "free_share": statistics["f_free"] / len(contexts),
        "name_share": statistics["f_name"] / len(contexts),
    }
