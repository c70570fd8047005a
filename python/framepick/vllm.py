"""A vLLM plugin: vLLM's own sampling policies and processors, decoded by framepick.

vLLM finds `register` through the `vllm.general_plugins` entry point.
"""

from __future__ import annotations

import vllm
from vllm import envs

from ._operator import operator_limits, operator_settings
from ._vllm import connector, loaders
from ._vllm.sample import VLLM

__all__ = ["register"]


def register() -> None:
    """Register a `framepick_NAME` twin of each of vLLM's loaders, and `framepick_keyframes`.

    Models such as Qwen and GLM name their own loader and ignore `VLLM_VIDEO_LOADER_BACKEND`. When
    that variable is `framepick` they are given their loader's twin, so each keeps its policy.
    """
    # A mistyped variable should be reported at the start, not with each request.
    operator_limits()
    operator_settings()
    loaders.register()
    connector.install()
    # The renderer has no hook for plugins, so only the version whose inside is known is touched.
    if vllm.__version__.startswith("0.36."):
        from ._vllm import renderer

        renderer.install()
    elif loaders.is_default():
        VLLM.log_fallback("frames are decoded at full size, since this is not vLLM 0.36")
    if loaders.is_default() and getattr(envs, "VLLM_USE_RUST_FRONTEND", False):
        VLLM.log_fallback("its Rust front end loads no plugins")
