import hashlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from embedding_models import build_embedding_model, generate_topic_vectors, write_embedding_model
from huggingface_hub import constants
from model2vec import StaticModel, quantize_model
from safetensors.numpy import save_file

from gpmeasures.errors import GpmeasuresError
from gpmeasures.io import embeddings
from gpmeasures.io.embeddings import embed_words, load_embedding_model

VECTORS = generate_topic_vectors(["heart", "lung", "srčani"], ["horse", "saddle"])
NOT_FOUND_HEADER = ("X-Error-Code", "RepoNotFound")


@pytest.fixture(autouse=True)
def clear_model_cache():
    embeddings._load_resolved_model.cache_clear()


@pytest.fixture
def hub_requests(tmp_path, monkeypatch):
    """The request log of a local mock of the Hugging Face Hub, which serves owner/tiny."""
    write_embedding_model(tmp_path / "served", VECTORS)
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            is_known = self.path.startswith("/owner/tiny/")
            path = tmp_path / "served" / self.path.rpartition("/")[2]
            content = path.read_bytes() if is_known else b""
            self.send_response(200 if is_known else 404)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header(*("X-Repo-Commit", "0" * 40) if is_known else NOT_FOUND_HEADER)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        def do_GET(self):
            self.do_HEAD()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 30)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield requests
        server.shutdown()


def test_rows_are_unit_vectors_and_an_unknown_word_is_zero(tmp_path):
    name = write_embedding_model(tmp_path, {"a": [3, 4], "b": [0, 2]})
    vectors = embed_words(["a", "unknown", "b", ""], name)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, [[0.6, 0.8], [0, 0], [0, 1], [0, 0]], atol=1e-6)
    assert embed_words([], name).shape == (0, 2)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "int8"])
def test_vectors_equal_those_of_model2vec(tmp_path, dtype):
    model = build_embedding_model(
        VECTORS, weights=np.arange(1.0, 7), token_mapping=np.array([0, 5, 4, 3, 2, 1])
    )
    quantize_model(model, quantize_to=dtype).save_pretrained(tmp_path)
    words = [*VECTORS, "heart saddle"]
    expected = StaticModel.from_pretrained(tmp_path).encode(words, normalize=True)
    np.testing.assert_allclose(embed_words(words, tmp_path), expected, atol=1e-3)


def test_a_model_is_loaded_once_under_any_path(tmp_path, monkeypatch):
    name = write_embedding_model(tmp_path / "model", VECTORS)
    monkeypatch.chdir(tmp_path)
    assert load_embedding_model("model") is load_embedding_model(name)


def test_a_downloaded_model_needs_no_further_request(tmp_path, hub_requests):
    expected = embed_words(["heart"], tmp_path / "served")
    assert hub_requests == []
    np.testing.assert_array_equal(embed_words(["heart"], "owner/tiny"), expected)
    hub_requests.clear()
    embeddings._load_resolved_model.cache_clear()
    np.testing.assert_array_equal(embed_words(["heart"], "owner/tiny"), expected)
    assert hub_requests == []


@pytest.mark.parametrize("name", ["owner/unknown", "./no/such/directory", ""])
def test_an_unknown_name_is_an_error(hub_requests, name):
    with pytest.raises(GpmeasuresError, match="neither a directory nor an accessible model"):
        embed_words(["heart"], name)


def test_an_uncached_model_is_an_error_offline(hub_requests, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(GpmeasuresError, match=r"^.*not cached and cannot be downloaded.*$"):
        embed_words(["heart"], "owner/tiny")


@pytest.mark.parametrize("file_name", ["tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("byte_count", [None, 0, 20, -4])
def test_a_missing_or_truncated_file_is_an_error(tmp_path, file_name, byte_count):
    write_embedding_model(tmp_path, VECTORS)
    path = tmp_path / file_name
    if byte_count is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(GpmeasuresError, match="is not a model2vec"):
        embed_words(["heart"], tmp_path)


def test_a_transformer_model_is_an_error(tmp_path):
    write_embedding_model(tmp_path, VECTORS)
    save_file({"encoder.weight": np.eye(2)}, tmp_path / "model.safetensors")
    with pytest.raises(GpmeasuresError, match="no tensor named embeddings"):
        embed_words(["heart"], tmp_path)


def test_a_missing_extra_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "model2vec_rs", None)
    with pytest.raises(GpmeasuresError, match="needs the extra embeddings"):
        embed_words(["heart"], tmp_path)
