"""The stand-ins for sound against their originals, and the omni example against its processor."""

import math
import pickle
import shlex

import decord
import numpy as np
import pytest
import tokenizers
import torch
import transformers
from examples.omni_inputs import omni_inputs
from torchcodec import AudioSamples
from torchcodec.decoders import AudioDecoder

import framepick
from framepick import decord as our_decord
from framepick.torchcodec.decoders import AudioDecoder as OurAudioDecoder
from sound.flashes import bursts, decoded, make


@pytest.fixture(params=["a.wav", "a.flac", "a.mp3", "a.m4a", "a.ogg", "a.opus", "a.ac3", "a.mkv"])
def path(request, encode):
    if request.param == "a.mkv":
        return make("a.mkv", "-c:a flac")
    return encode(request.param, "-aac_pns 0", src=f"-i {shlex.quote(str(bursts()))}")


def assert_same_samples(ours, theirs):
    assert (ours.sample_rate, ours.data.dtype) == (theirs.sample_rate, theirs.data.dtype)
    assert ours.pts_seconds == pytest.approx(theirs.pts_seconds, abs=1e-4)
    assert ours.duration_seconds == pytest.approx(theirs.duration_seconds, abs=1e-4)
    # Resamplers differ at the ends, and AC-3's dither differs everywhere.
    length = min(ours.data.shape[1], theirs.data.shape[1]) - 40
    torch.testing.assert_close(
        ours.data[:, 40:length], theirs.data[:, 40:length], atol=5e-3, rtol=0
    )


@pytest.mark.parametrize("options", [{}, {"sample_rate": 16_000, "num_channels": 1}], ids=str)
def test_audio_decoder(path, options):
    ours, theirs = OurAudioDecoder(path, **options), AudioDecoder(path, **options)
    whole = theirs.get_all_samples()
    assert_same_samples(ours.get_all_samples(), whole)
    # TorchCodec's own ranges can start unsettled or come short, so its whole is the reference.
    rate, begin = whole.sample_rate, whole.pts_seconds
    for span in [(2.3, 2.6), (7.25, 9), (0, 0.5)]:
        first, stop = (max(math.floor((time - begin) * rate + 0.5), 0) for time in span)
        part = whole.data[:, first:stop]
        expected = AudioSamples(part, max(span[0], begin), part.shape[1] / rate, rate)
        assert_same_samples(ours.get_samples_played_in_range(*span), expected)
    for name in ("sample_rate", "num_channels", "codec", "stream_index", "time_base", "media_type"):
        assert getattr(ours.metadata, name) == getattr(theirs.metadata, name)
    assert ours.metadata.duration_seconds == pytest.approx(theirs.metadata.duration_seconds, 0.01)


@pytest.mark.parametrize("decoder", [OurAudioDecoder, AudioDecoder])
def test_audio_decoder_takes_and_refuses_the_same(corpus, decoder):
    data = bursts().read_bytes()
    for source in (data, torch.frombuffer(bytearray(data), dtype=torch.uint8), str(bursts())):
        samples, start, seconds, rate = decoder(source).get_samples_played_in_range(1, 1.5)
        assert (samples.shape, start, seconds, rate) == ((2, 24_000), 1, 0.5, 48_000)
    assert decoder(data).get_samples_played_in_range(1, 1).data.shape == (2, 0)
    for error, call in [
        (ValueError, lambda: decoder(corpus("plain_h264.mp4"))),
        (ValueError, lambda: decoder(make("a.mp4", "-c:a aac"), stream_index=0)),
        (ValueError, lambda: decoder(data, stream_index=5)),
        (ValueError, lambda: decoder(data).get_samples_played_in_range(2, 1)),
        (RuntimeError, lambda: decoder(data).get_samples_played_in_range(20, 21)),
        (RuntimeError, lambda: decoder("missing.wav")),
    ]:
        with pytest.raises(error):
            call()


@pytest.mark.parametrize("mono", [True, False])
def test_audio_reader(mono):
    path = str(make("a.mkv", "-c:a flac"))
    ours, theirs = (each.AudioReader(path, mono=mono) for each in (our_decord, decord))
    assert (ours.shape, len(ours), ours.duration()) == (
        theirs.shape,
        len(theirs),
        theirs.duration(),
    )
    if not mono:
        # decord writes the second channel over most of the first.
        theirs._array = decoded(bursts()).copy()
    for read in (lambda r: r[:], lambda r: r[-20_000], lambda r: r.get_batch([20_000, 7, -1])):
        assert read(ours).dtype == "float32"
        np.testing.assert_allclose(read(ours).asnumpy(), read(theirs).asnumpy(), atol=1e-6)
    with pytest.raises(IndexError):
        ours[ours.shape[1]]
    with our_decord.bridge.use_torch():
        assert isinstance(pickle.loads(pickle.dumps(ours))[:10], torch.Tensor)


def test_audio_reader_pads_a_late_start():
    reader = our_decord.AudioReader(make("a.mkv", "-c:a flac", sound="-itsoffset 0.5"), mono=False)
    assert reader.add_padding() == 24_000
    np.testing.assert_array_equal(
        reader[:].asnumpy(), np.pad(decoded(bursts()), [(0, 0), (24_000, 0)])
    )


def test_av_reader():
    path = str(make("a.mov", "-c:a alac"))
    ours, theirs = (each.AVReader(path, sample_rate=48_000) for each in (our_decord, decord))
    assert len(ours) == len(theirs)
    (sounds, frames), (_, their_frames) = (
        ours.get_batch([35, 36, 10]),
        theirs.get_batch([35, 36, 10]),
    )
    assert frames.shape == their_frames.shape
    mix = decoded(bursts()).sum(axis=0, keepdims=True) / np.sqrt(2)
    for number, sound in zip([35, 36, 10], sounds, strict=True):
        np.testing.assert_allclose(sound.asnumpy(), mix[:, number * 1920 :][:, :1920], atol=1e-6)
    # decord's own edges are a sample off wherever float32 rounds a time up, but not at 1 s.
    (sound, frame), (their_sound, their_frame) = ours[25], theirs[25]
    np.testing.assert_allclose(sound.asnumpy(), their_sound.asnumpy(), atol=1e-6)
    assert frame.shape == their_frame.shape
    assert [len(part) for part in ours[3:6]] == [3, 3]


def test_the_omni_example_interleaves_frames_and_sound():
    names = ["image", "audio", "video", "vision_bos", "vision_eos", "audio_bos", "audio_eos"]
    vocabulary = tokenizers.models.WordLevel({"?": 0}, unk_token="?")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(vocabulary),
        extra_special_tokens={f"{name}_token": f"<{name}>" for name in names},
    )
    extractor = transformers.WhisperFeatureExtractor(feature_size=128)
    processor = transformers.Qwen2_5OmniProcessor(
        transformers.Qwen2VLImageProcessor(),
        transformers.Qwen2VLVideoProcessor(),
        extractor,
        tokenizer,
    )
    path = make("a.mp4", "-c:a aac")
    inputs = omni_inputs(processor, "<vision_bos><video><vision_eos>", path, start=1, end=5)
    assert inputs["video_grid_thw"][0, 0] == 4
    assert inputs["feature_attention_mask"].sum() == 400
    sound = framepick.open(path).audio(1, 5, sample_rate=16_000, channels=1).data
    features = extractor(sound[0], sampling_rate=16_000, return_tensors="pt")["input_features"]
    torch.testing.assert_close(inputs["input_features"], features)
    tokens = tokenizer.convert_ids_to_tokens(torch.unique_consecutive(inputs["input_ids"]))
    assert tokens[2:-2] == ["<video>", "<audio>"] * 2
