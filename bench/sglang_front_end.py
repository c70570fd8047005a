"""What a video costs SGLang's front end on a CPU, with TorchCodec and with framepick.

The front end is the `TokenizerManager`, which turns a request into the scheduler's input. The
scheduler is not started: SGLang's wheel has no kernels for a CPU.
"""

from __future__ import annotations

import asyncio
import base64
import os
import statistics
import sys
import time
from typing import Any

import torch

from .clips import CLIPS, clip
from .report import Report, millis, times
from .vllm_server.server import MODELS, unseen

CLIP, REPEATS = "x264_g90", 3
PROMPT = "<|vision_start|><|video_pad|><|vision_end|>What?"


class FrontEnd:
    """SGLang keeps its settings in globals, so a process has one of these."""

    def __init__(self, model: str) -> None:
        from sglang.srt.managers.tokenizer_manager import TokenizerManager
        from sglang.srt.runtime_context import publish
        from sglang.srt.server_args import PortArgs, ServerArgs

        arguments = ServerArgs(model_path=str(MODELS / model), device="cpu", host="127.0.0.1")
        arguments.resolve_once()
        publish(arguments, role="tokenizer")
        self._loop = asyncio.new_event_loop()
        self._manager = TokenizerManager(arguments, PortArgs.init_new(arguments))
        # The scheduler would report these.
        self._manager.max_req_len = self._manager.max_req_input_len = 131072

    @staticmethod
    def switch_to_framepick() -> None:
        import sglang.srt.plugins

        os.environ["SGLANG_VIDEO_BACKEND"] = "framepick"
        sglang.srt.plugins._plugins_loaded = False
        sglang.srt.plugins.load_plugins()

    def process(self, video: bytes) -> tuple[list[int], Any]:
        """The prompt's tokens and the video's patches."""
        from sglang.srt.managers.io_struct import GenerateReqInput

        url = "data:video/mp4;base64," + base64.b64encode(unseen(video)).decode()
        request = GenerateReqInput(text=PROMPT, video_data=[url])
        request.normalize_batch_and_arguments()
        self._manager._init_req_state(request)
        tokenized = self._loop.run_until_complete(self._manager._tokenize_one_request(request))
        [item] = tokenized.mm_inputs.mm_items
        return list(tokenized.input_ids), item.feature


def measure(front_end: FrontEnd, video: bytes) -> tuple[float, Any]:
    seconds, result = [], front_end.process(video)
    for _ in range(REPEATS):
        before = time.process_time()
        front_end.process(video)
        seconds.append(time.process_time() - before)
    return statistics.median(seconds), result


def main() -> int:
    front_end, video = FrontEnd("qwen3"), clip(CLIP).read_bytes()
    theirs, (their_tokens, their_patches) = measure(front_end, video)
    front_end.switch_to_framepick()
    ours, (tokens, patches) = measure(front_end, video)
    is_same = tokens == their_tokens and torch.equal(patches, their_patches)
    result = Report(["SGLang, Qwen3-VL, CPU time", "TorchCodec", "framepick", "less by", "tensor"])
    cells = (millis(theirs), millis(ours), times(theirs / ours))
    result.add(CLIPS[CLIP].title, *cells, "identical" if is_same else "DIFFERENT")
    print(f"\n{result.markdown()}")
    return int(result.frames_differ)


if __name__ == "__main__":
    sys.exit(main())
