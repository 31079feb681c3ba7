"""Tiny static embedding models, so that tests download nothing."""

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer, models, pre_tokenizers


def build_embedding_model(word_vectors, **options):
    """Return a model2vec model of `word_vectors`, a dict. Other words get the zero vector."""
    vocabulary = {word: index for index, word in enumerate(["[UNK]", *word_vectors])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    vectors = np.array(list(word_vectors.values()), np.float32)
    return StaticModel(np.vstack([np.zeros_like(vectors[:1]), vectors]), tokenizer, **options)


def write_embedding_model(directory, word_vectors):
    """Save a model of `word_vectors` in `directory`, and return its `embedding_model` name."""
    build_embedding_model(word_vectors).save_pretrained(directory)
    return str(directory)


def generate_topic_vectors(*topics, dimension=16, noise=0.1):
    """Return seeded word vectors. Each topic is a list of words that lie near one unit axis."""
    generator = np.random.default_rng(0)
    return {
        word: np.eye(dimension)[index] + generator.normal(0, noise, dimension)
        for index, words in enumerate(topics)
        for word in words
    }
