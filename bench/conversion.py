"""The pass from a decoded picture to a tensor, alone, on one thread."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import framepick

from .clips import COCKATOO, encoded
from .report import Report, Settings, times
from .timing import OURS, Contender, race

CALLS = 20
SIZES = [(640, 1152), (320, 576), (224, 224)]
PATCHES = framepick.Patches(16, merge=2)
PQ = "-color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
DEPTH_OPTIONS: list[dict[str, Any]] = [
    {},
    {"size": (252, 448)},
    {"size": (252, 448), "resampler": "torch"},
    {"dtype": "float32"},
    {"size": (252, 448), "dtype": "float32"},
]


def picture(height: int, pixel_format: str, tags: str = "") -> Callable[..., Any]:
    """Converts one picture, which `frame` keeps decoded after the first call."""
    args = f"-i {COCKATOO} -an -frames:v 1 -vf scale=-2:{height} -pix_fmt {pixel_format} {tags}"
    video = framepick.open(encoded("picture", ".mkv", f"{args} -c:v ffv1"), threads=1)
    return lambda **options: video.frame(0, **options).data[0]


def repeated(call: Callable[[], Any]) -> Contender:
    def contender() -> list[Any]:
        for _ in range(CALLS - 1):
            call()
        return [call()]

    return contender


def each(seconds: float) -> str:
    return f"{seconds / CALLS * 1000:.2f} ms"


def resizing(settings: Settings) -> Report:
    """A bicubic resize of 720p: from planes for framepick, from ready RGB for its peers."""
    import torch
    from cykooz_resizer import FilterType, ImageData, PixelType, ResizeAlg, ResizeOptions, Resizer

    torch.set_num_threads(1)
    convert, resizer = picture(720, "yuv420p"), Resizer()
    rgb = convert()
    tensor = torch.from_numpy(rgb).permute(2, 0, 1)[None]
    image = ImageData(1280, 720, PixelType.U8x3, rgb.tobytes())
    cubic = ResizeOptions(ResizeAlg.convolution(FilterType.catmull_rom))

    def by_torch(size: tuple[int, int]) -> Any:
        resized = torch.nn.functional.interpolate(tensor, size, mode="bicubic", antialias=True)
        return resized[0].permute(1, 2, 0).numpy()

    report = Report(["size", OURS, "with float32 patches", "torch", "fast_image_resize", "torch's"])
    for size in SIZES:
        ours = partial(convert, size=size, resampler="torch", interpolation="bicubic")
        target = ImageData(size[1], size[0], PixelType.U8x3)
        calls: dict[str, Callable[[], Any]] = {
            OURS: ours,
            "patches": partial(ours, normalize=(0.5, 0.5), patches=PATCHES),
            "torch": partial(by_torch, size),
            "fast_image_resize": partial(resizer.resize, image, target, cubic),
        }
        result = race({n: repeated(c) for n, c in calls.items()}, settings.repeats, compare=False)
        report.record(str(size), result)
        verdict = "identical" if (ours() == by_torch(size)).all() else "DIFFERENT"
        peers = [times(result.ratio(name)) for name in ("torch", "fast_image_resize")]
        report.add(
            size, each(result.seconds[OURS]), each(result.seconds["patches"]), *peers, verdict
        )
    return report


def depth(settings: Settings) -> Report:
    """Converting 1080p of 8 bits, of 10 bits, and of 10 bits with tone mapping."""
    shallow, deep = picture(1080, "yuv420p"), picture(1080, "yuv420p10le", PQ)
    converters = {"8 bits": shallow, "10 bits": deep, "tone-mapped": partial(deep, tone_map=True)}
    report = Report(["options", *converters])
    for options in DEPTH_OPTIONS:
        contenders = {name: repeated(partial(call, **options)) for name, call in converters.items()}
        result = race(contenders, settings.repeats, compare=False)
        report.record(str(options), result)
        spelled = ", ".join(f"`{name}={value!r}`" for name, value in options.items())
        report.add(spelled or "none", *map(each, result.seconds.values()))
    return report
