"""Starts a server on loopback, asks it about videos, and measures its API process."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

MODELS = Path(sys.prefix) / "models"
PATIENCE = 900
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
}
OPTIONS = (
    *("--served-model-name=tiny", "--host=127.0.0.1", "--dtype=float32", "--enforce-eager"),
    *("--max-num-seqs=4", "--max-model-len=40960", "--max-num-batched-tokens=40960"),
    *("--kv-cache-memory-bytes=67108864", "--no-enable-prefix-caching"),
    *("--kernel-config", '{"enable_jit_warmup":false}', '-cc.custom_ops=["none"]'),
    *("--skip-mm-profiling", "--mm-processor-cache-gb=0.5", "--trust-request-mm-kwargs"),
)


def unseen(video: bytes) -> bytes:
    """An MP4 with the same frames, which no cache has met."""
    return video + struct.pack(">I4s", 24, b"free") + uuid.uuid4().bytes


def messages(videos: list[bytes], question: str = "What?") -> list[dict[str, Any]]:
    urls = ("data:video/mp4;base64," + base64.b64encode(video).decode() for video in videos)
    parts = [{"type": "video_url", "video_url": {"url": url}} for url in urls]
    return [{"role": "user", "content": [*parts, {"type": "text", "text": question}]}]


@dataclass(frozen=True)
class Cost:
    """What the API process spent on some questions."""

    answers: list[Any]
    cpu: float
    thread: float
    """The CPU seconds of the multimodal thread."""
    memory: float
    """The peak, in bytes above what it held before."""
    reads: list[str]
    """What framepick decoded: "patches" or "frames"."""


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    log: Path
    events_file: Path

    def wait_until(self, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not holds():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server has stopped or hangs:\n{self.log.read_text()}")
            time.sleep(0.1)

    def is_up(self) -> bool:
        return "Application startup complete" in self.log.read_text()

    def events(self, kind: str) -> list[Any]:
        events = map(json.loads, self.events_file.read_text().splitlines())
        return [event[kind] for event in events if kind in event]

    def send(self, video: bytes, question: str, **extra: Any) -> HTTPConnection:
        body = {"model": "tiny", "temperature": 0, "max_tokens": 4, "logprobs": True, **extra}
        body["messages"] = messages([video], question)
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        headers = {"Content-Type": "application/json"}
        connection.request("POST", "/v1/chat/completions", json.dumps(body).encode(), headers)
        return connection

    def ask(self, video: bytes, question: str, **extra: Any) -> tuple[int, list[float]]:
        """The prompt's length, and the log-probabilities of the answer's tokens."""
        with contextlib.closing(self.send(video, question, **extra)) as connection:
            response = connection.getresponse()
            reply = json.load(response)
        if response.status != 200:
            raise RuntimeError(f"HTTP {response.status}: {reply}")
        tokens = reply["choices"][0]["logprobs"]["content"]
        return reply["usage"]["prompt_tokens"], [token["logprob"] for token in tokens]

    def cost(self, video: bytes, *questions: str, **extra: Any) -> Cost:
        """Asks these questions at once."""
        self.events_file.write_text("")
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")  # Resets the peak.
        resident, before = self._memory("VmRSS"), self._cpu()
        with ThreadPoolExecutor() as pool:
            answers = list(pool.map(lambda text: self.ask(video, text, **extra), questions))
        cpu, peak = self._cpu() - before, self._memory("VmHWM") - resident
        return Cost(answers, cpu, sum(self.events("thread_seconds")), peak, self.events("read"))

    def _cpu(self) -> float:
        # Linux's clock for a process. The times in /proc come in steps of 10 ms.
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def _memory(self, field: str) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * 1024


@contextlib.contextmanager
def starting(folder: Path, model: str, **variables: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log, events = folder / f"{port}.log", folder / f"{port}.events"
    events.write_text("")
    program = Path(sys.executable).with_name("vllm")
    with log.open("w") as output:
        process = subprocess.Popen(
            [program, "serve", MODELS / model, f"--port={port}", *OPTIONS],
            env={**os.environ, **ENVIRONMENT, "SERVER_EVENTS": str(events), **variables},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield Server(process, port, log, events)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def default_and_ours(folder: Path, model: str) -> Iterator[tuple[Server, Server]]:
    """Two servers that differ in the one variable."""
    with (
        starting(folder, model, VLLM_VIDEO_LOADER_BACKEND="opencv") as default,
        starting(folder, model, VLLM_VIDEO_LOADER_BACKEND="framepick") as ours,
    ):
        default.wait_until(default.is_up)
        ours.wait_until(ours.is_up)
        yield default, ours


def agree(first: Cost, second: Cost) -> bool:
    """Requests at once are batched as they arrive, which moves the last bits of a sum."""
    margin = 1e-4 if len(first.answers) > 1 else 0
    return all(
        length == other_length and abs(one - other) <= margin
        for (length, ones), (other_length, others) in zip(
            first.answers, second.answers, strict=True
        )
        for one, other in zip(ones, others, strict=True)
    )
