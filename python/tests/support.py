"""What several test files, and the benchmarks, use."""

import http.server
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, Self

import numpy as np


def weights(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def assert_same(actual: Any, expected: Any) -> None:
    """Type, shape and bits, of arrays or of tensors."""
    assert (type(actual), actual.dtype, actual.shape) == (type(expected), expected.dtype, expected.shape)
    assert _bits(actual) == _bits(expected)


def _bits(tensor: Any) -> Any:
    if isinstance(tensor, np.ndarray | np.generic):
        return tensor.tobytes()
    import torch

    dense = torch.empty(tensor.numel(), dtype=tensor.dtype)
    dense.view(tensor.shape).copy_(tensor.detach())
    return dense.view(torch.uint8).numpy().tobytes()


def assert_all_same(actual: Any, expected: Any) -> None:
    assert sorted(actual) == sorted(expected)
    for name in expected:
        assert_same(actual[name], expected[name])


def run_python(code: str) -> str:
    return subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True).stdout


class RangeServer(http.server.ThreadingHTTPServer):
    """Serves a folder on the loopback, and counts the requests."""

    request_queue_size = 128

    def __init__(self, folder: Path, delay: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.delay = folder, delay
        self.requests: list[tuple[str, int]] = []
        self.fault: str | None = None

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def url(self, name: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{name}"


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: RangeServer

    def do_GET(self) -> None:
        time.sleep(self.server.delay)
        path, fault = self.server.folder / self.path.lstrip("/"), self.server.fault
        if not path.is_file() or fault == "error":
            self.send_error(500 if fault else 404)
            return
        size = path.stat().st_size
        wanted = None if fault == "ignores ranges" else re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        start, end = (int(wanted[1]), min(int(wanted[2]) + 1, size)) if wanted else (0, size)
        end -= fault == "short"
        self.server.requests.append((self.command, end - start if self.command == "GET" else 0))
        self.send_response(206 if wanted else 200)
        if wanted:
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
        self.send_header("Content-Length", str(end - start))
        self.end_headers()
        if self.command == "GET":
            with path.open("rb") as file:
                self.connection.sendfile(file, start, end - start)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass


def tiny_language_model(folder: str, **save_options: Any) -> None:
    """Saves a Llama with tied embeddings, and its tokenizer."""
    import tokenizers
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=64, tie_word_embeddings=True, **sizes))
    model.generation_config.max_new_tokens = 7
    model.to(torch.bfloat16).save_pretrained(folder, **save_options)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{n}": n for n in range(64)}, unk_token="w0"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder)
