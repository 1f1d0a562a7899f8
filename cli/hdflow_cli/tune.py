"""`hdflow tune`: a model that has learnt from pairs."""

import os
from math import isfinite
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hdflow_cli.errors import CommandError
from hdflow_cli.extras import needs
from hdflow_cli.terminal import printable


def _positive(value: float) -> float:
    if not (isfinite(value) and value > 0):
        raise typer.BadParameter("must be a number above 0.")
    return value


def tune(
    file: Annotated[
        Path, Argument(metavar="FILE", help='JSON Lines of {"messages": [...]}, or a folder of `hdflow collect`.')
    ],
    model: Annotated[str, Option(metavar="NAME|DIR", help="The instruct model to start from.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the tuned model goes. Give it again to resume.")],
    validation: Annotated[Path | None, Option(metavar="FILE", help="Pairs to measure the loss on.")] = None,
    epochs: Annotated[float, Option(metavar="N", callback=_positive, help="Passes over the pairs.")] = 4,
    batch_size: Annotated[int, Option(metavar="N", min=1, help="Pairs in a step, over all devices.")] = 128,
    learning_rate: Annotated[float, Option(metavar="N", callback=_positive, help="AdamW's, at its peak.")] = 2e-5,
    max_length: Annotated[int, Option(metavar="N", min=1, help="Pairs with more tokens are left out.")] = 4096,
    lora: Annotated[bool, Option("--lora", help="Tune an adapter, and not all weights.")] = False,
    lora_rank: Annotated[int | None, Option(metavar="N", min=1, help="Implies --lora. Else 16.")] = None,
    micro_batch_size: Annotated[int, Option(metavar="N", min=1, help="Pairs on a device at once.")] = 1,
    checkpoint_steps: Annotated[
        int | None, Option(metavar="N", min=1, help="Steps between checkpoints. Else a tenth of the run, up to 100.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="For the order of the pairs.")] = 0,
) -> None:
    """Tune a model on pairs. The defaults are the HDFlow paper's."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # TRL reports each run otherwise.
    with needs("tune"):
        from hdflow_lab.errors import LabError
        from hdflow_lab.tuning.folder import Recipe, TuningFolder
        from hdflow_lab.tuning.pair_file import fingerprint, read_pairs
        from hdflow_lab.tuning.seen import write_seen

    try:
        files = _files(file, validation)
        fingerprints = {split: fingerprint(path) for split, path in files.items()}
        recipe = Recipe(
            model=model,
            pairs=fingerprints["train"],
            validation_pairs=fingerprints.get("validation"),
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            max_length=max_length,
            lora_rank=lora_rank or (16 if lora else None),
            seed=seed,
        )
        folder = TuningFolder(out)
        if folder.run_for(recipe).finished:  # What can be refused is refused before the slow import.
            write_seen(read_pairs(files["train"]), out)
            _say(f"{out} already holds this tuned model.")
            return
        with needs("tune"):
            from hdflow_lab.tuning import training

        training.tune(training.Tuning(recipe, files, folder, micro_batch_size, checkpoint_steps, _say))
    except (LabError, OSError) as error:
        raise CommandError(printable(str(error))) from error


def _files(file: Path, validation: Path | None) -> dict[str, Path]:
    if file.is_dir():
        file, held_out = file / "train.jsonl", file / "validation.jsonl"
        validation = validation or (held_out if held_out.is_file() and held_out.stat().st_size else None)
    return {"train": file} | ({"validation": validation} if validation else {})


def _say(message: str) -> None:
    """Of the processes that `accelerate launch` starts, only the first speaks."""
    if os.environ.get("RANK", "0") == "0":
        typer.echo(printable(message))
