"""Static word embeddings in the model2vec format, from a directory or the Hugging Face Hub."""

import json
from collections.abc import Iterable
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

lazy import numpy as np

from gpmeasures.errors import GpmeasuresError, import_extra
lazy from gpmeasures.array_types import RealArray

DEFAULT_EMBEDDING_MODEL = "minishlab/potion-multilingual-128M"
_MODEL_FILES = ("tokenizer.json", "model.safetensors")
_SAFETENSORS_DTYPES = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "I64": "<i8",
    "I32": "<i4",
    "I8": "i1",
}


def embed_words(
    words: Iterable[str], model_name: str | PathLike[str] = DEFAULT_EMBEDDING_MODEL
) -> RealArray:
    """Return a float32 unit vector for each word, or a zero vector if it has no known token."""
    model = load_embedding_model(model_name)
    return np.asarray(model.encode(list(words), normalize=True)).reshape(-1, model.dim)


def load_embedding_model(model_name: str | PathLike[str]) -> Any:
    """Load a model once per process. It is downloaded unless it is a directory or cached."""
    return _load_resolved_model(resolve_model_name(model_name))


def resolve_model_name(model_name: str | PathLike[str]) -> str:
    """Return the name to store: the absolute path of a directory, or else `model_name` itself."""
    name = fspath(model_name)
    path = Path(name).expanduser()
    return str(path.resolve()) if name and path.is_dir() else name


@cache
def _load_resolved_model(model_name: str) -> Any:
    # model2vec's own loader keeps three copies of the tokenizer and copies the matrix. Its
    # backend, given a memory map, needs a third of the memory and of the time.
    backend = _import_module("model2vec_rs")
    tokenizer_path, tensor_path = (_get_model_file(model_name, name) for name in _MODEL_FILES)
    try:
        tensors = _map_tensors(tensor_path)
        # The second name is that of the sentence-transformers layout.
        matrix = tensors.get("embeddings", tensors.get("embedding.weight"))
        if matrix is None:
            raise ValueError(f"{tensor_path.name} has no tensor named embeddings")
        weights, mapping = tensors.get("weights"), tensors.get("mapping")
        return backend.StaticModel.from_arrays(
            tokenizer_path.read_text(encoding="utf-8"),
            matrix if matrix.dtype == np.int8 else np.asarray(matrix, np.float32),
            weights=None if weights is None else np.array(weights, np.float32),
            token_mapping=None if mapping is None else np.array(mapping, np.int64),
        )
    except (ValueError, KeyError, TypeError, RuntimeError) as error:
        raise GpmeasuresError(
            f"`embedding_model` {model_name} is damaged or is not a model2vec model ({error})"
        ) from None


def _get_model_file(model_name: str, file_name: str) -> Path:
    directory = Path(model_name)
    if not (directory.is_absolute() and directory.is_dir()):
        return _download_model_file(model_name, file_name)
    if not (directory / file_name).is_file():
        raise GpmeasuresError(
            f"`embedding_model` {model_name} is not a model2vec directory: it has no {file_name}"
        )
    return directory / file_name


def _download_model_file(model_name: str, file_name: str) -> Path:
    """Return the path of a file in the Hugging Face cache, with a request only if it is absent."""
    hub, errors = _import_module("huggingface_hub"), _import_module("huggingface_hub.errors")
    try:
        cached_path = hub.try_to_load_from_cache(model_name, file_name)
        # snapshot_download is not used: it fails if HF_HUB_ETAG_TIMEOUT is very large.
        is_cached = isinstance(cached_path, str)
        return Path(cached_path if is_cached else hub.hf_hub_download(model_name, file_name))
    except errors.HFValidationError, errors.RepositoryNotFoundError:
        problem = "is neither a directory nor an accessible model on the Hugging Face Hub"
    except errors.RemoteEntryNotFoundError:
        problem = f"is not a model2vec model: it has no {file_name}"
    except (OSError, OverflowError, errors.HTTPError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        problem = (
            f"is not cached and cannot be downloaded ({cause}); check the name and the network "
            "connection, or pass a model directory"
        )
    raise GpmeasuresError(f"`embedding_model` {model_name} {problem}")


def _map_tensors(path: Path) -> dict[str, RealArray]:
    """Return read-only memory maps of the tensors in a safetensors file."""
    content = np.memmap(path, np.uint8, "r")
    data_offset = 8 + int.from_bytes(content[:8].tobytes(), "little")
    if data_offset > len(content):
        raise ValueError(f"{path.name} has no valid safetensors header")
    header = dict(json.loads(content[8:data_offset].tobytes()))
    header.pop("__metadata__", None)
    return {
        name: content[data_offset:][slice(*entry["data_offsets"])]
        .view(_SAFETENSORS_DTYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
    }


def _import_module(module: str) -> Any:
    return import_extra(module, "embeddings", "`embeddings`")
