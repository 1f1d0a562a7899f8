"""What `hdflow tune` does. Under `accelerate launch` every process runs this, and the first one writes."""

import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from math import ceil, isfinite
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from datasets import Dataset
from transformers import PrinterCallback, TrainerCallback
from transformers.utils.logging import disable_progress_bar
from trl import SFTConfig, SFTTrainer

from hdflow_lab.errors import LabError
from hdflow_lab.lock import locked
from hdflow_lab.tuning.card import plot_loss, write_card
from hdflow_lab.tuning.cpu import LENGTH_STEP, CpuTrainer, keep_freed_memory
from hdflow_lab.tuning.folder import Recipe, Run, TuningFolder
from hdflow_lab.tuning.model import context_length, has_bf16, load_model, load_tokenizer, save_model
from hdflow_lab.tuning.pair_file import read_pairs
from hdflow_lab.tuning.seen import write_seen
from hdflow_lab.tuning.tokens import encode

WARMUP = 0.03
MAX_STEPS_BETWEEN_CHECKPOINTS = 100


@dataclass(frozen=True)
class Tuning:
    recipe: Recipe
    files: dict[str, Path]
    """By split: `train`, and perhaps `validation`."""
    folder: TuningFolder
    micro_batch_size: int
    checkpoint_steps: int | None
    say: Callable[[str], None]


def tune(tuning: Tuning) -> None:
    state, folder = PartialState(cpu=not torch.cuda.is_available()), tuning.folder
    disable_progress_bar()
    with ExitStack() as stack:
        if state.is_main_process:
            stack.enter_context(locked(folder.path))
        run = folder.run_for(tuning.recipe)
        if run.finished:
            return
        checkpoint = folder.last_checkpoint()
        trainer = build_trainer(tuning, run, state.num_processes, resuming=checkpoint is not None)
        state.wait_for_everyone()
        if state.is_main_process:
            folder.save(run)
            write_seen(read_pairs(tuning.files["train"]), folder.path)
        if checkpoint:
            tuning.say(f"Resuming from {checkpoint}.")
        try:
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        except torch.OutOfMemoryError as error:
            advice = "Try --lora, a lower --micro-batch-size or --max-length, or more devices."
            raise LabError(f"The device's memory is full. {advice}\n{error}") from error
        weights, is_main = trainer.accelerator.get_state_dict(trainer.model_wrapped), state.is_main_process
        trainer.accelerator.end_training()
        if is_main:
            _finish(tuning, run, weights)


def build_trainer(tuning: Tuning, run: Run, processes: int, *, resuming: bool) -> Any:
    recipe, at_once = tuning.recipe, tuning.micro_batch_size * processes
    if recipe.batch_size % at_once:
        raise LabError(f"--batch-size must be a multiple of {at_once}: --micro-batch-size times the processes.")
    tokenizer = load_tokenizer(recipe.model)
    datasets = _datasets(tuning, run, tokenizer)
    bf16, on_gpu = has_bf16(), torch.cuda.is_available()
    run.precision, run.processes = "bfloat16" if bf16 else "float32", processes
    epoch_steps = ceil(len(datasets["train"]) / recipe.batch_size)
    steps = ceil(epoch_steps * recipe.epochs)
    tuning.say(f"Tuning on {len(datasets['train']):,} pairs for {steps:,} steps, in {run.precision}.")
    arguments = SFTConfig(
        output_dir=str(tuning.folder.checkpoints),
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=tuning.micro_batch_size,
        per_device_eval_batch_size=tuning.micro_batch_size,
        gradient_accumulation_steps=recipe.batch_size // at_once,
        optim="adamw_torch_fused",
        learning_rate=recipe.learning_rate,
        warmup_steps=int(WARMUP * steps),
        seed=recipe.seed,
        bf16=bf16,
        use_cpu=not on_gpu,
        activation_checkpointing=on_gpu,
        ddp_find_unused_parameters=False,
        max_length=None,
        pad_to_multiple_of=None if on_gpu else LENGTH_STEP,
        dataset_kwargs={"skip_prepare_dataset": True},
        eval_strategy="steps" if "validation" in datasets else "no",
        eval_steps=epoch_steps,
        eval_on_start="validation" in datasets and not resuming,
        save_steps=tuning.checkpoint_steps or min(MAX_STEPS_BETWEEN_CHECKPOINTS, ceil(steps / 10)),
        logging_steps=1,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
    )
    # Updates as small as 2e-5 vanish in bfloat16, so weights that learn stay in float32 and only compute in it.
    model = load_model(recipe, torch.bfloat16 if bf16 and recipe.lora_rank else torch.float32)
    if not on_gpu:
        keep_freed_memory()
    trainer = (SFTTrainer if on_gpu else CpuTrainer)(
        model,
        arguments,
        train_dataset=datasets["train"],
        eval_dataset=datasets.get("validation"),
        processing_class=tokenizer,
        callbacks=[Bookkeeper(tuning, run)],
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def _datasets(tuning: Tuning, run: Run, tokenizer: Any) -> dict[str, Any]:
    limit = min(tuning.recipe.max_length, context_length(tuning.recipe.model) or tuning.recipe.max_length)
    splits = {split: encode(read_pairs(path), tokenizer, limit) for split, path in tuning.files.items()}
    run.pairs = {split: len(encoded.labels) for split, encoded in splits.items()}
    run.too_long = [origin for encoded in splits.values() for origin in encoded.too_long]
    if not run.pairs["train"]:
        raise LabError(f"Every pair has over {limit:,} tokens, the limit of --max-length or of the model.")
    if run.too_long:
        tuning.say(
            f"Warning: {len(run.too_long):,} of the pairs had over {limit:,} tokens and will be left out, "
            f"the first at {run.too_long[0]}. tuning.json lists them."
        )
    return {
        split: Dataset.from_dict({"input_ids": encoded.input_ids, "labels": encoded.labels})
        for split, encoded in splits.items()
        if encoded.labels
    }


def _finish(tuning: Tuning, run: Run, weights: dict[str, Any]) -> None:
    out = tuning.folder.path
    save_model(run.recipe, weights, getattr(torch, run.precision), out)
    plot_loss(run, out / "loss.png")
    write_card(run, out)
    run.finished = True
    tuning.folder.save(run)
    shutil.rmtree(tuning.folder.checkpoints)
    adapter = " its adapter," if run.recipe.lora_rank else ""
    tuning.say(f"Wrote the model,{adapter} its card and loss.png. Serve it with: hdflow serve --model {out}")
    tuning.say("Then `hdflow verdict` says whether to use it.")


class Bookkeeper(TrainerCallback):  # type: ignore[misc]
    """Shows progress, and keeps the log and the checkpoints."""

    def __init__(self, tuning: Tuning, run: Run) -> None:
        self._folder, self._say, self._run = tuning.folder, tuning.say, run

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._first_step, self._began_at = state.global_step, time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if state.is_world_process_zero:
            self._folder.write_log(self._run, state.log_history)
        step = f"Step {state.global_step:,}/{state.max_steps:,}"
        if "loss" in logs:
            step_s = (time.monotonic() - self._began_at) / (state.global_step - self._first_step)
            left = timedelta(seconds=round(step_s * (state.max_steps - state.global_step)))
            self._say(f"{step}: loss {logs['loss']:.4f}, {left} left")
        if "eval_loss" in logs:
            self._say(f"{step}: validation loss {logs['eval_loss']:.4f}")
        if not isfinite(logs.get("loss", 0)):
            raise LabError("The loss is no longer a number. Start anew with a lower --learning-rate.")

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        args.distributed_state.wait_for_everyone()
        if state.is_world_process_zero:
            self._folder.keep_only(state.global_step)
