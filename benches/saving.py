"""The Python package beside safetensors, and beside the C calls that it wraps."""

from __future__ import annotations

import multiprocessing
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import library
import ndpress
import numpy as np
from datasets import MODELS, WEIGHTS, model_file
from huggingface_hub import snapshot_download
from peers import race, timed
from rows import Row, mean, worst
from support import RangeServer

LANGUAGE_MODEL = "SmolLM2 bf16"
TURNS = 5
SERVER_DELAY = 0.03


def seconds_to_save(save: Callable[[Any, Path], None], tensors: Any, path: Path) -> float:
    """Freeing the file of the turn before is no part of it."""
    path.unlink(missing_ok=True)
    return timed(save, tensors, path)[1]


def saving() -> Iterator[Row]:
    import safetensors.torch
    import torch

    def mapped_and_copied(path: Path) -> dict[str, Any]:
        return {name: tensor.clone() for name, tensor in safetensors.torch.load_file(path).items()}

    ndpress.configure(threads=2)
    torch.set_num_threads(2)
    saves, loads = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        paths = {"ours": Path(folder, "model.ndp"), "theirs": Path(folder, "model.safetensors")}
        savers = {"ours": ndpress.torch.save_file, "theirs": safetensors.torch.save_file}
        for name, repository in MODELS.items():
            tensors = mapped_and_copied(model_file(repository))
            turns = [{who: seconds_to_save(savers[who], tensors, paths[who]) for who in paths} for _ in range(TURNS)]
            saves[name] = min(turn["theirs"] for turn in turns) / min(turn["ours"] for turn in turns)
            calls = {
                "ours": partial(ndpress.torch.load_file, paths["ours"]),
                "theirs": partial(mapped_and_copied, paths["theirs"]),
            }
            took = race(calls)
            loads[name] = took["theirs"] / took["ours"]
            if not all(torch.equal(tensor, tensors[key]) for key, tensor in calls["ours"]().items()):
                raise RuntimeError(f"{name} did not come back")
    yield mean("`save_file` from PyTorch, two threads / safetensors'", 1.1, saves, "saving")
    yield mean("`load_file` into PyTorch, warm cache / safetensors', mapped and copied", 1.2, loads, "saving")


def python_calls() -> Iterator[Row]:
    """Each call is set against the C call that also allocates its result, or that also does not."""
    ndpress.configure(threads=1)
    data = WEIGHTS["Whisper f32"]()
    array, out, coder = data.values, np.ones_like(data.values), library.Coder("EXACT", data)
    frame, payload, borrowed = ndpress.compress(array), coder.encode(data.raw), library.borrow(data)
    compressed = library.compress(borrowed, coder)
    pairs: dict[str, dict[str, Callable[[], Any]]] = {
        "compress": {"Python": lambda: ndpress.compress(array), "C": lambda: library.compress(borrowed, coder)},
        "decompress": {"Python": lambda: ndpress.decompress(frame), "C": lambda: library.decompress(compressed, data)},
        "decompress into `out`": {
            "Python": lambda: ndpress.decompress(frame, out=out),
            "C": lambda: coder.decode(payload, out.view(np.uint8)),
        },
    }
    shares, gains = {}, {}
    with ThreadPoolExecutor(2) as pool:

        def twice_at_once(call: Callable[[], Any]) -> list[Any]:
            return [future.result() for future in [pool.submit(call), pool.submit(call)]]

        for name, calls in pairs.items():
            took = race(calls)
            shares[name] = took["C"] / took["Python"]
            if "out" not in name:
                gains[name] = 2 * took["Python"] / race({"two": partial(twice_at_once, calls["Python"])})["two"]
    yield worst("Python's `compress` and `decompress` / the C calls", 0.95, shares)
    yield worst("two Python threads / one", 1.5, gains)


def generate(path: str) -> tuple[list[int], int]:
    """The tokens that a model goes on with, and the peak memory of this process in KiB."""
    import torch
    from ndpress.transformers import from_pretrained
    from transformers import AutoModelForCausalLM, AutoTokenizer

    def load(kind: Any) -> Any:
        return kind.from_pretrained(path) if os.path.isdir(path) else from_pretrained(kind, path)

    torch.set_num_threads(1)
    prompt = load(AutoTokenizer)("The capital of France is", return_tensors="pt")
    tokens = load(AutoModelForCausalLM).generate(**prompt, max_new_tokens=8, do_sample=False)
    return tokens[0].tolist(), int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def loading() -> Iterator[Row]:
    snapshot = snapshot_download(MODELS[LANGUAGE_MODEL], allow_patterns=["*.json", "*.txt", "model.safetensors"])
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "model.ndp")
        ndpress.files.compress(snapshot, archive)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as processes:
            (tokens, theirs), (our_tokens, ours) = processes.map(generate, [snapshot, str(archive)])
        if our_tokens != tokens:
            raise RuntimeError("the model generates other tokens from its archive")
        detail = f"{ours >> 10} MiB against {theirs >> 10} MiB, and the same tokens"
        yield Row(
            "peak memory of generating with SmolLM2: from safetensors / from its archive", 0.83, theirs / ours, detail
        )

        with RangeServer(Path(folder), SERVER_DELAY) as server:
            url = server.url(archive.name)
            reads = {
                ("all of SmolLM2", 40): lambda: ndpress.torch.load_file(url),
                ("one small tensor", 3): lambda: ndpress.safe_open(url, "pt").get_tensor(
                    "model.layers.15.input_layernorm.weight"
                ),
            }
            for (what, allowed), read in reads.items():
                server.requests.clear()
                took, count = timed(read)[1], len(server.requests)
                detail = f"{count} requests, {sum(size for _, size in server.requests) / 1e6:.1f} MB, {took:.2f} s"
                yield Row(f"{allowed} requests / those for {what} over HTTP", 1, allowed / count, detail)
