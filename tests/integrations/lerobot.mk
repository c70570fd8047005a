# The real LeRobot needs Python 3.12 and pins its own torch, so it has an environment of its own, of
# about 6 GB. framepick is not installed there: its one module suits every Python from 3.10 on.
LEROBOT_ENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/framepick/lerobot
LEROBOT_PYTHON := $(LEROBOT_ENV)/bin/python
LEROBOT_OFFLINE := HF_HUB_OFFLINE=1 HF_DATASETS_OFFLINE=1 HF_HUB_DISABLE_TELEMETRY=1 \
	WANDB_MODE=disabled DO_NOT_TRACK=1
.PHONY: lerobot-env test-lerobot bench-lerobot

$(LEROBOT_PYTHON):
	@if python3.12 -c 'import ensurepip' 2>/dev/null; then \
		python3.12 -m venv $(LEROBOT_ENV); \
	elif command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(LEROBOT_ENV) --channel conda-forge python=3.12 pip; \
	else \
		echo "LeRobot needs Python 3.12: install python3.12, or micromamba to fetch it." >&2; exit 1; \
	fi

lerobot-env: $(LEROBOT_PYTHON)
	@$(APT) $(FOOTAGE_PACKAGES)
	@scripts/pip-install $(LEROBOT_ENV) -r tests/integrations/lerobot_requirements.txt

test-lerobot: develop lerobot-env
	$(LEROBOT_OFFLINE) PYTHONPATH=$(abspath python) $(LEROBOT_PYTHON) -m pytest --timeout 600 \
		tests/integrations/lerobot_frames.py tests/integrations/lerobot_loader.py $(ARGS)

# On the wheel, since that is what users get.
bench-lerobot: wheel-site lerobot-env
	$(LEROBOT_OFFLINE) PYTHONPATH=$(abspath $(WHEEL_SITE)) $(LEROBOT_PYTHON) -m bench.hosts_lerobot $(ARGS)
