"""Runs a model's processor on videos without pixels, and puts framepick's patches in its result.

vLLM's and transformers' own code still merges the options, checks the limits, and works out the
size, the grid and the timestamps. Only the pixels come from elsewhere.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import torch
from transformers.feature_extraction_utils import BatchFeature
from vllm.exceptions import VLLMValidationError
from vllm.multimodal.parse import VideoProcessorItems
from vllm.multimodal.processing.context import validate_video_preprocessing_budget

from .. import _processor_steps
from .._deferred import UnsupportedError, reason_of
from .._options import Cancel
from .sample import VLLM, Sample

_PIXELS, _GRID = "pixel_values_videos", "video_grid_thw"
_QWEN3 = "vllm.model_executor.models.qwen3_vl.Qwen3VLMultiModalProcessor"
# These look at nothing of a video but its shape. A subclass might, so it does not count.
_PROCESSORS = {
    "vllm.model_executor.models.qwen2_vl.Qwen2VLMultiModalProcessor",
    "vllm.model_executor.models.qwen2_vl.Qwen2VLFeatureProcessor",
    "vllm.model_executor.models.qwen2_5_vl.Qwen2_5_VLMultiModalProcessor",
    _QWEN3,
}


@dataclass(frozen=True)
class Recipe:
    """How a sample becomes the model's patches."""

    output: tuple[tuple[str, Any], ...]
    dtype: torch.dtype
    shape: tuple[int, ...] = field(compare=False)
    grid: torch.Tensor = field(compare=False)

    @property
    def blank(self) -> torch.Tensor:
        return torch.empty(self.shape, dtype=self.dtype, device="meta")

    def as_dtype(self, dtype: torch.dtype) -> Recipe:
        """With the cast to the model's dtype that vLLM makes afterwards."""
        if dtype == self.dtype:
            return self
        output = dict(self.output, dtype=dtype)
        values = torch.tensor(output["normalize"].values, dtype=self.dtype, device="cpu")
        output["normalize"] = _processor_steps.as_table(values.to(dtype))
        return replace(self, output=tuple(output.items()), dtype=dtype)

    def patches(self, sample: Sample, cancel: Cancel) -> torch.Tensor | None:
        """None if a frame has no picture, which changes the count and with it the size."""
        out = _processor_steps.allocated(self.blank)
        return out if sample.read_into(out, cancel, **dict(self.output)) else None


@dataclass(eq=False)
class Placeholder:
    """One video of one request, while it has no frames."""

    sample: Sample
    recipe: Recipe | None = None
    patches: torch.Tensor | None = None
    has_lost_frames: bool = False

    def blank(self) -> torch.Tensor:
        """Stands in for the frames. It has no memory, so whatever reads its pixels fails loudly."""
        blank = torch.empty(self.sample.frames_shape, dtype=torch.uint8, device="meta")
        blank.framepick_placeholder = self
        return blank


class UndecodedError(Exception):
    """Sends a request off the multimodal thread until these videos are decoded.

    Those with a recipe are wanted as patches, and the others as frames.
    """

    def __init__(self, placeholders: Sequence[Placeholder]) -> None:
        self.placeholders = placeholders


def is_known(processor: Any) -> bool:
    return _class_name(processor) in _PROCESSORS


def apply(processor: Any, mm_items: Any, hf_kwargs: Mapping[str, object]) -> Any:
    """Takes the place of `_apply_hf_processor_main`, which gets the items that are not cached."""
    videos = mm_items.get("video")
    items = videos.get_all() if isinstance(videos, VideoProcessorItems) else []
    found = [_placeholder_of(item[0] if isinstance(item, tuple) else item) for item in items]
    placeholders = [placeholder for placeholder in found if placeholder]
    if not placeholders:
        return type(processor)._apply_hf_processor_main(processor, mm_items, hf_kwargs)
    patches = [each.patches for each in placeholders if each.patches is not None]
    if len(patches) == len(items):
        result = _without_pixels(processor, mm_items, hf_kwargs)
        result[_PIXELS] = patches[0] if len(patches) == 1 else torch.cat(patches)
        return result
    try:
        if len(placeholders) < len(items):
            raise UnsupportedError("another video of the request has real frames")
        if any(each.has_lost_frames for each in placeholders):
            raise UnsupportedError("a sampled frame has no picture")
        _plan(processor, mm_items.select({"video"}), hf_kwargs, placeholders)
    except VLLMValidationError:
        raise
    except Exception as error:
        # With real frames vLLM raises its own error, if the fault is the request's.
        VLLM.log_fallback(f"frames are decoded at full size, since {reason_of(error)}")
        for placeholder in placeholders:
            placeholder.recipe = placeholder.patches = None
    raise UndecodedError([each for each in placeholders if each.patches is None])


def _plan(
    processor: Any, videos: Any, hf_kwargs: Mapping[str, object], placeholders: list[Placeholder]
) -> None:
    dtype = _without_pixels(processor, videos, hf_kwargs)[_PIXELS].dtype
    total = 0
    for placeholder in placeholders:
        if placeholder.recipe is None:
            raise UnsupportedError("the model does not use its video processor")
        placeholder.recipe = placeholder.recipe.as_dtype(dtype)
        total += placeholder.recipe.blank.nbytes
    # This one counts each video twice, for the joined copy, but has seen only empty tensors.
    if _class_name(processor) == _QWEN3:
        validate_video_preprocessing_budget(2 * total)


def _without_pixels(processor: Any, mm_items: Any, hf_kwargs: Mapping[str, object]) -> Any:
    """The processor's result, but with no rows of patches. It gives each placeholder a recipe."""
    # Other threads use the processors, so each is changed in a copy.
    ours = copy.copy(processor)
    ours.info = copy.copy(processor.info)
    ours.info.get_hf_processor = partial(_hf_processor, processor.info)
    return type(processor)._apply_hf_processor_main(ours, mm_items, hf_kwargs)


def _hf_processor(info: Any, **kwargs: Any) -> Any:
    processor = copy.copy(info.get_hf_processor(**kwargs))
    theirs = processor.video_processor
    if not _processor_steps.has_known_steps(theirs):
        raise UnsupportedError(f"{type(theirs).__name__} has steps of its own")
    ours = processor.video_processor = copy.copy(theirs)
    ours._prepare_input_videos = _placeholders
    ours._preprocess = partial(_empty_patches, theirs)
    # vLLM expands the prompt itself, and drops the thousands of tokens that this would make.
    processor.replace_video_token = partial(_constant, processor.video_token)
    return processor


def _constant(value: str, *args: Any, **kwargs: Any) -> str:
    return value


def _placeholders(videos: Any, **options: Any) -> list[Placeholder]:
    placeholders = [each for each in map(_placeholder_of, videos) if each]
    if len(placeholders) < len(videos):
        raise UnsupportedError("the processor samples the frames itself")
    if not _processor_steps.leaves_in_place(options, "channels_last"):
        raise UnsupportedError("the processor runs on a GPU, or expects another order of axes")
    return placeholders


def _empty_patches(processor: Any, videos: list[Placeholder], **options: Any) -> BatchFeature:
    recipes = []
    for video in videos:
        video.recipe = video.recipe or _recipe(processor, video, options)
        recipes.append(video.recipe)
    empty = torch.empty((0, recipes[0].shape[1]), dtype=recipes[0].dtype, device="cpu")
    return BatchFeature({_PIXELS: empty, _GRID: torch.cat([recipe.grid for recipe in recipes])})


def _recipe(processor: Any, video: Placeholder, options: Mapping[str, Any]) -> Recipe:
    data, output = _processor_steps.plan_patches(processor, video.blank().movedim(-1, 1), options)
    if set(data) != {_PIXELS, _GRID}:
        raise UnsupportedError(f"{type(processor).__name__} gives more than patches and a grid")
    return Recipe(tuple(output.items()), data[_PIXELS].dtype, data[_PIXELS].shape, data[_GRID])


def _placeholder_of(frames: Any) -> Placeholder | None:
    return getattr(frames, "framepick_placeholder", None)


def _class_name(processor: Any) -> str:
    return f"{type(processor).__module__}.{type(processor).__qualname__}"
