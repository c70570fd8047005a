# The fused way on the oldest transformers that framepick allows, and the oldest torch that it does.
# The environment takes 5 GB, so it is cached and kept out of CI.
OLDEST_TORCH_ENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/framepick/oldest-torch
.PHONY: test-oldest-torch

test-oldest-torch: develop
	@$(APT) ffmpeg
	@scripts/pip-install $(OLDEST_TORCH_ENV) torch==2.6.0 torchvision==0.21.0 transformers==5.16.0 \
		filelock pillow pytest
	PYTHONPATH=$(abspath python) $(OLDEST_TORCH_ENV)/bin/python -m pytest \
		tests/integrations/test_transformers_pass.py -k on_decoded_frames $(ARGS)
