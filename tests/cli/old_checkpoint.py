"""Writes PyTorch's zip format as LitGPT did in 2024, without PyTorch: pickle protocol 5, and numbers for keys."""

import io
import pickle
import sys
from collections import OrderedDict
from dataclasses import dataclass
from types import ModuleType
from unittest.mock import patch
from zipfile import ZipFile

import numpy as np

STORAGE_TYPES = {"float32": "FloatStorage", "float16": "HalfStorage", "uint16": "BFloat16Storage"}


@dataclass
class Call:
    """Unpickles as a call of `function`."""

    function: object
    arguments: tuple

    def __reduce__(self):
        return self.function, self.arguments


def _named(module, name):
    setattr(module, name, type(name, (), {"__module__": module.__name__}))
    return getattr(module, name)


TORCH, UTILS = ModuleType("torch"), ModuleType("torch._utils")
REBUILD = _named(UTILS, "_rebuild_tensor_v2")
STORAGES = {dtype: _named(TORCH, name) for dtype, name in STORAGE_TYPES.items()}


def view(storage, offset, shape, strides):
    return Call(REBUILD, (storage, offset, shape, strides, False, OrderedDict()))


def tensor(array):
    return view(array.ravel(), 0, array.shape, tuple(stride // array.itemsize for stride in array.strides))


def save(file, contents, protocol=5):
    storages = {}

    class Pickler(pickle.Pickler):
        def persistent_id(self, each):
            if isinstance(each, np.ndarray):
                key, _ = storages.setdefault(id(each), (len(storages), each))
                return "storage", STORAGES[each.dtype.name], key, "cpu", each.size
            return None

    pickled = io.BytesIO()
    with patch.dict(sys.modules, {"torch": TORCH, "torch._utils": UTILS}):
        Pickler(pickled, protocol).dump(contents)
    with ZipFile(file, "w") as archive:
        for key, storage in storages.values():
            archive.writestr(f"model/data/{key}", storage.tobytes())
        archive.writestr("model/data.pkl", pickled.getvalue())


def replace_weights(folder, weights, protocol=5):
    """Turns a model in safetensors into one with only a `model.bin`."""
    (folder / "model.safetensors").unlink()
    save(folder / "model.bin", {name: tensor(weight) for name, weight in weights.items()}, protocol)
    return folder
