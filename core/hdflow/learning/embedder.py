"""Turns texts into vectors, with an ONNX model that fastembed runs."""

import asyncio
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub import constants, snapshot_download
from numpy.typing import NDArray

from hdflow.learning.rows import MOST_CHARS

Vectors = NDArray[np.float32]

# No embedder cuts off a piece of this length, in any script.
PIECE_CHARS = 500
# The first is a quarter of the size, nearly twice as fast, and as good for this.
MODEL_FILES = "onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"
MOST_THREADS = 4

_THREADS = ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1), "embedder")


class Embedder:
    def __init__(self, name: str) -> None:
        """Downloads it if need be. Raises `ValueError`."""
        try:
            self._model = _load(name)
            self.probe = self._embed("This sentence tells one embedder from another.")
        except Exception as error:  # The hub, the tokenizer and ONNX Runtime each have kinds of their own.
            raise ValueError(f"The embedder {name} cannot be loaded: {str(error).strip()[:300]}") from error

    async def embed(self, text: str) -> Vectors:
        """A unit vector for its first `MOST_CHARS` characters."""
        return await asyncio.wrap_future(_THREADS.submit(self._embed, text))

    def _embed(self, text: str) -> Vectors:
        pieces = [text[at : at + PIECE_CHARS] for at in range(0, min(len(text), MOST_CHARS), PIECE_CHARS)]
        # A quantised model scales by the whole batch, so in a larger one a text's vector would depend on the others.
        vectors = list(self._model.embed(pieces, batch_size=1))
        return unit(np.average(vectors, axis=0, weights=[len(piece) for piece in pieces]))


def unit(vectors: NDArray[np.generic]) -> Vectors:
    scaled = vectors.astype(np.float32)
    scaled /= np.sqrt(np.vecdot(scaled, scaled)).clip(min=1e-9)[..., None]
    return scaled


def _load(name: str) -> TextEmbedding:
    if name.lower() in (each["model"].lower() for each in TextEmbedding.list_supported_models()):
        return TextEmbedding(name, cache_dir=constants.HF_HUB_CACHE, threads=1)
    folder, file = _find(name)
    alias = uuid.uuid4().hex
    TextEmbedding.add_custom_model(alias, PoolingType.MEAN, True, ModelSource(hf=name), dim=0, model_file=file)
    return TextEmbedding(alias, cache_dir=str(folder), threads=1, specific_model_path=str(folder))


def _find(name: str) -> tuple[Path, str]:
    """A copy on this machine is used without asking the hub, so it never changes under a version."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        try:
            folder = Path(snapshot_download(name, local_files_only=True, allow_patterns="*.json"))
        except OSError:
            folder = Path(snapshot_download(name, allow_patterns="*.json"))
        for file in MODEL_FILES:
            if not any((folder / each).exists() for each in MODEL_FILES):
                folder = Path(snapshot_download(name, allow_patterns=["*.json", file]))
    if file := next((each for each in MODEL_FILES if (folder / each).exists()), ""):
        return folder, file
    raise ValueError(f"it has none of {', '.join(MODEL_FILES)}.")
