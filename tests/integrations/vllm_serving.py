"""Two real vLLM servers, with and without the one variable. `make test-vllm` runs this."""

import shlex

import pytest
from bench.vllm_server.server import agree, default_and_ours, unseen


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with default_and_ours(tmp_path_factory.mktemp("servers"), "qwen3") as both:
        yield both
        log = both[1].log.read_text()
    assert log.count("framepick is reading videos for vLLM") == 1
    assert "framepick leaves" not in log and "Traceback" not in log


@pytest.fixture
def compare(servers):
    """What framepick read to give the default loader's answers."""

    def ask(video, *questions, **extra):
        theirs, ours = (server.cost(video, *questions, **extra) for server in servers)
        assert agree(ours, theirs), (ours.answers, theirs.answers)
        assert not theirs.reads
        return ours.reads

    return ask


def looped(encode, name, size, seconds, rate):
    second = f"-f lavfi -i testsrc2={size}:rate={rate}:duration=1"
    once = encode(f"{name}_once.mp4", "-c:v libx264 -preset ultrafast -crf 40", src=second)
    loop = f"-stream_loop {seconds - 1} -i {shlex.quote(str(once))}"
    return encode(f"{name}.mp4", "-c copy", src=loop).read_bytes()


def test_a_video_is_decoded_once_for_each_size(compare, talk):
    video = unseen(talk.read_bytes())
    assert compare(video, "What?") == ["patches"]
    assert compare(video, "Why?") == []
    smaller = {"size": {"shortest_edge": 4096, "longest_edge": 1 << 18}}
    assert compare(video, "What?", mm_processor_kwargs=smaller) == ["patches"]


def test_questions_at_once_share_a_decode(compare, talk):
    assert compare(unseen(talk.read_bytes()), "Who?", "Where?", "When?", "How?") == ["patches"]


def test_the_answer_depends_on_the_pixels(servers, encode):
    clips = [
        encode("tint.mp4", f"-vf hue=h={turn} -c:v libx264 -preset ultrafast") for turn in (0, 5)
    ]
    first, second = (servers[1].ask(clip.read_bytes(), "What?") for clip in clips)
    assert first[0] == second[0] and first[1] != second[1]


def test_a_long_1080p_video_is_served_under_the_default_limit(servers, encode):
    default, ours = servers
    video = looped(encode, "long_1080p", "1920x1080", 70, 3)
    with pytest.raises(RuntimeError, match=r"HTTP 400.*VLLM_MAX_MEDIA_REQUEST_DECODE_BYTES"):
        default.ask(video, "What?")
    cost = ours.cost(video, "What?")
    assert cost.reads == ["patches"]
    assert cost.memory < 140 * 1920 * 1080 * 3 / 4


def test_a_hang_up_stops_the_decode(servers, encode, talk):
    _, ours = servers
    ours.events_file.write_text("")
    connection = ours.send(looped(encode, "ten_minutes", "1280x720", 600, 30), "What?")
    ours.wait_until(lambda: ours.events("read"))
    connection.close()
    ours.wait_until(lambda: ours.events("failed"))
    assert ours.events("failed") == ["CancelledError"]
    assert ours.cost(unseen(talk.read_bytes()), "What?").reads == ["patches"]


def test_bytes_that_are_no_video_are_a_bad_request(servers):
    with pytest.raises(RuntimeError, match=r"HTTP 400.*Could not load the video"):
        servers[1].ask(b"not a video", "What?")
