"""SGLang's real front end, with and without the one variable. `make test-sglang` runs this."""

import torch
from bench.sglang_front_end import FrontEnd


def test_the_scheduler_gets_the_same_input(talk, corpus, logged):
    videos = [talk.read_bytes(), corpus("h264_rotated.mp4").read_bytes()]
    front_end = FrontEnd("qwen3")
    expected = list(map(front_end.process, videos))
    assert not logged
    front_end.switch_to_framepick()
    for video, (their_tokens, their_patches) in zip(videos, expected, strict=True):
        tokens, patches = front_end.process(video)
        assert tokens == their_tokens and torch.equal(patches, their_patches)
    assert "framepick is reading videos for SGLang." in logged
