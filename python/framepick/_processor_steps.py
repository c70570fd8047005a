"""A transformers video processor's steps, done in framepick's single pass.

No rule of the host's is restated. Its own code runs on tensors without memory, which gives the
size, the crop, and the result's names and shapes; run over 0 to 255, it gives the normalisation.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np
import torch
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2.functional import resize
from transformers.image_utils import PILImageResampling

from ._deferred import Clip, Resize, UnsupportedError, reason_of, resizes_in
from ._drop_in import Host
from ._output import Patches, Table, Window

_Options = Mapping[str, Any]
_T = TypeVar("_T")

# The `video_processing_*` modules whose `_preprocess` starts with one resize of the whole frame.
_KNOWN = {
    *("utils", "instructblipvideo", "internvl"),
    *("qwen2_vl", "qwen3_vl", "cohere_compass", "glm4v", "glm46v", "glmga", "minimax_m3_vl"),
    *("ovis2_5", "cosmos3_edge", "gemma4", "gemma4_unified", "hy_v4_vl"),
}
_STEPS = (
    *("_decode_and_sample_videos", "_prepare_input_videos", "convert_to_rgb", "_preprocess"),
    *("resize", "aspect_ratio_preserving_resize", "center_crop", "patchify"),
    *("rescale_and_normalize", "rescale", "normalize"),
)
_FILTERS = (
    *(None, PILImageResampling.BILINEAR, PILImageResampling.BICUBIC),
    *(InterpolationMode.BILINEAR, InterpolationMode.BICUBIC),
)
_NORMALIZING = ("do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std")


def has_known_steps(processor: Any) -> bool:
    """Whether the steps are those of a known processor, and nobody has replaced one."""
    steps = (getattr(processor, name) for name in _STEPS if hasattr(processor, name))
    model = _home(processor._preprocess).rpartition(".video_processing_")[2]
    return model in _KNOWN and all(_home(step).startswith("transformers.") for step in steps)


def leaves_in_place(options: _Options, layout: str) -> bool:
    """Whether `_prepare_input_videos` would take frames for what they are, and keep them here."""
    on_cpu = options.get("device") in (None, "cpu", torch.device("cpu"))
    return on_cpu and options.get("input_data_format") in (None, layout)


def _home(method: Any) -> str:
    # Not `__module__`, which a wrapper copies from what it wraps.
    return str(getattr(method, "__globals__", {}).get("__name__"))


def preprocess(processor: Any, clips: Sequence[Clip], options: _Options, host: Host) -> Any:
    """What the processor's `_preprocess` makes of these frames."""

    def attempt(work: Callable[[], _T], steps: str) -> _T | None:
        # Whatever fails here is left to the host, which raises its own error if the fault is real.
        try:
            return work()
        except Exception as error:
            host.log_fallback(f"it does the {steps}, since {reason_of(error)}")
            return None

    sizings = attempt(lambda: [_sizing(processor, c.blank(), options) for c in clips], "resizing")
    if sizings is None:
        return processor._preprocess(videos=[c.read(layout="NCHW") for c in clips], **options)
    rest = {**options, "do_resize": False}
    blanks = [clip.blank(sizing.get("size")) for clip, sizing in zip(clips, sizings, strict=True)]
    plan = attempt(lambda: _plan(processor, blanks, rest), "normalising and packing")
    if plan is None:
        videos = [c.read(layout="NCHW", **s) for c, s in zip(clips, sizings, strict=True)]
        return processor._preprocess(videos=videos, **rest)
    result, outputs = plan
    for clip, sizing, output in zip(clips, sizings, outputs, strict=True):
        clip.read(**sizing, **output)
    return result.convert_to_tensors(options.get("return_tensors"))


def plan_patches(
    processor: Any, blank: torch.Tensor, options: _Options
) -> tuple[Any, dict[str, Any]]:
    """The processor's result for one video, without memory, and the output options that fill it."""
    packing = _packing(processor, {**options, "do_resize": False})
    if "patches" not in packing or options.get("do_center_crop"):
        raise UnsupportedError("the processor makes no plain patches")
    data, calls = resizes_in(lambda: processor._preprocess(videos=[blank], **options))
    return data, {**_as_output(calls, options), **packing}


def _sizing(processor: Any, blank: torch.Tensor, options: _Options) -> dict[str, Any]:
    """The output options that resize as the processor does."""
    untensored = {**options, "return_tensors": None}
    _, calls = resizes_in(lambda: processor._preprocess(videos=[blank], **untensored))
    return _as_output(calls, options)


def _as_output(calls: Sequence[Resize], options: _Options) -> dict[str, Any]:
    # A blank misleads here: for a tensor that is not on the CPU, Lanczos becomes bicubic.
    if options.get("resample") not in _FILTERS:
        raise UnsupportedError("the filter is neither bilinear nor bicubic")
    if not calls:
        return {}
    first, *others = calls
    if others or not first.antialias:
        raise UnsupportedError("the processor resizes twice, or without antialiasing")
    if not _resizes_bytes(first.mode):
        raise UnsupportedError("torchvision resizes in floats on this CPU")
    return {"size": first.size, "interpolation": first.mode, "resampler": "torch"}


@cache
def _resizes_bytes(mode: str) -> bool:
    """Whether torchvision resizes uint8 as it is. On some CPUs it goes through floats."""
    # Anything smaller trips an assertion in torch 2.14.
    image = torch.zeros((3, 4, 4), dtype=torch.uint8, device="cpu")
    _, [call] = resizes_in(lambda: resize(image, [2, 2], InterpolationMode(mode)))
    return bool(call.dtype == torch.uint8)


def _plan(
    processor: Any, blanks: Sequence[torch.Tensor], options: _Options
) -> tuple[Any, list[dict[str, Any]]]:
    """The processor's result, still empty, and the output options that put each video into it."""
    packing = _packing(processor, options)
    crops = [_crop(processor, blank, options) for blank in blanks]
    # A blank can be stacked, but cannot become a NumPy array.
    kind = "pt" if options.get("return_tensors") == "pt" else None
    data = processor._preprocess(videos=blanks, **{**options, "return_tensors": kind})
    name, pixels = next(iter(data.items()))
    data[name] = places = (
        list(map(allocated, pixels)) if isinstance(pixels, list) else allocated(pixels)
    )
    if "patches" in packing:
        places = data[name].split(data["video_grid_thw"].prod(dim=1).tolist())
    return data, [{**packing, **crop, "out": out} for crop, out in zip(crops, places, strict=True)]


def _crop(processor: Any, blank: torch.Tensor, options: _Options) -> dict[str, Any]:
    """The output options that crop as the processor does."""
    if not options.get("do_center_crop"):
        return {}
    view = processor.center_crop(blank, options["crop_size"])
    if view._base is not blank or _patches(options):
        raise UnsupportedError("its crop pads the frame, or comes before patches")
    top, left = divmod(view.storage_offset(), blank.shape[-1])
    return {"center_crop": Window(top, left, *view.shape[-2:])}


def _patches(options: _Options) -> Patches | None:
    sizes = [options.get(name, 0) for name in ("patch_size", "temporal_patch_size", "merge_size")]
    return Patches(*sizes) if all(sizes) else None


def _packing(processor: Any, options: _Options) -> dict[str, Any]:
    """The output options that normalise and pack as the processor does.

    They are tried on a few random pixels, since processors and their versions differ in this.
    """
    ramp = torch.arange(256, dtype=torch.uint8).repeat(1, 3, 1, 1)
    table = processor.rescale_and_normalize(ramp, *map(options.get, _NORMALIZING))[0, :, 0]
    patches = _patches(options)
    side = patches.size * patches.merge if patches else 2
    random = np.random.default_rng(0).integers(256, size=(3, 3, 2 * side, 3 * side), dtype=np.uint8)
    frames = torch.from_numpy(random)
    ours = table[torch.arange(3).view(3, 1, 1), frames.long()]
    ours = _as_patches(ours, patches) if patches else ours[None]
    plain = {**options, "do_center_crop": False, "return_tensors": "pt"}
    theirs = next(iter(processor._preprocess(videos=[frames], **plain).values()))
    if theirs.dtype not in (torch.uint8, torch.float32) or not torch.equal(ours, theirs):
        raise UnsupportedError("its layout is not one of framepick's")
    packing: dict[str, Any] = {"patches": patches} if patches else {"layout": "NCHW"}
    return packing if table.dtype == torch.uint8 else packing | {"normalize": as_table(table)}


def as_table(values: torch.Tensor) -> Table:
    """In tuples, so that it can be compared and hashed."""
    return Table(tuple(map(tuple, values.tolist())))


def _as_patches(frames: torch.Tensor, patches: Patches) -> torch.Tensor:
    """What `patches=` makes of NCHW frames."""
    size, depth, merge = patches.size, patches.frames, patches.merge
    frames = torch.cat([frames, *[frames[-1:]] * (-len(frames) % depth)])
    rows, columns = (length // (size * merge) for length in frames.shape[-2:])
    split = frames.view(-1, depth, 3, rows, merge, size, columns, merge, size)
    return split.permute(0, 3, 6, 4, 7, 2, 1, 5, 8).reshape(-1, 3 * depth * size * size)


def allocated(blank: torch.Tensor) -> torch.Tensor:
    # NumPy asks for huge pages, which are filled with far fewer faults than torch's.
    return torch.from_numpy(np.empty(blank.shape, f"u{blank.element_size()}")).view(blank.dtype)
