"""What tests of learning need, with no hub: a tiny embedder, tickets that it tells apart, and versions."""

import json
import random

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tests.support.engine import Reply

TOPICS = {
    "billing": "invoice charge refund payment price bill fee receipt coupon tax",
    "delivery": "parcel courier late tracking box address van depot arrived lost",
    "account": "password login email profile locked username reset code settings name",
}
WORDS = [word for topic in TOPICS.values() for word in topic.split()]


def tickets(count, seed=0):
    """Pairs of a text and its label."""
    draws = random.Random(seed)
    labels = (draws.choice([*TOPICS]) for _ in range(count))
    return [
        (f"{' '.join(draws.sample(TOPICS[label].split(), 4))} {draws.getrandbits(48):x}", label) for label in labels
    ]


def saying(label):
    """A model that answers with a label, or with what a function finds in the last turn of its prompt."""

    def reply(received):
        said = label(received.body["messages"][-1]["content"]) if callable(label) else label
        return Reply(said, probability=0.9999) if received.stage == "read" else f"FINAL ANSWER: {said}"

    return reply


def write_embedder(folder):
    """A real ONNX model that counts the words of `TOPICS`, and sees all others as one."""
    folder.mkdir(exist_ok=True)
    vocabulary = {word: at for at, word in enumerate(["[UNK]", *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 512, "pad_token": "[UNK]"}))
    table = np.eye(len(vocabulary), dtype=np.float32)
    lookup = _message((1, "table"), (1, "input_ids"), (2, "vectors"), (4, "Gather"))
    weights = _message((1, len(table)), (1, len(table)), (2, 1), (8, "table"), (9, table.tobytes()))
    graph = _message((1, lookup), (2, "tiny"), (5, weights), (11, _port("input_ids", 7)), (12, _port("vectors", 1)))
    (folder / "model.onnx").write_bytes(_message((1, 8), (7, graph), (8, _message((2, 17)))))
    return folder


def publish(stack, name, data=b"none", **fields):
    """Publishes a version with these fields, and returns the preset's status. Jobs can use it only if it has data."""
    id = stack.http.put(f"/presets/{name}/unpublished", content=data).json()["id"]
    task = stack.http.get(f"/presets/{name}").json()["task"]
    return (
        stack.http.post(f"/presets/{name}/versions", json={"id": id, "task": task, **fields}).raise_for_status().json()
    )


def _port(name, kind):
    return _message((1, name), (2, _message((1, _message((1, kind))))))


def _message(*fields):
    """Protocol Buffers, by the numbers in onnx.proto."""
    encoded = b""
    for number, value in fields:
        data = value.encode() if isinstance(value, str) else value
        is_number = isinstance(data, int)
        encoded += _varint(8 * number + 2 * (not is_number)) + (
            _varint(data) if is_number else _varint(len(data)) + data
        )
    return encoded


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number // 128)
