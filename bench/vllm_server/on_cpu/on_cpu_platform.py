"""vLLM's CPU platform, without Triton."""

from unittest.mock import patch

from vllm.platforms.cpu import CpuPlatform


class Platform(CpuPlatform):
    @classmethod
    def uses_standalone_cpu_model_runner(cls):
        return True  # That is the runner that needs no Triton.

    @classmethod
    def check_and_update_config(cls, config):
        # Only its check that x86 has triton-cpu reads this here.
        with patch("vllm.triton_utils.HAS_TRITON", True):
            super().check_and_update_config(config)
        config.parallel_config.distributed_executor_backend = "uni"  # As on one GPU.
