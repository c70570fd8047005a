# Every target installs what it needs and says so. The main ones: demo, test, lint, bench.

VENV ?= .venv
PYTHON := $(VENV)/bin/python
PIP := scripts/pip-install $(VENV)
APT := scripts/apt-install
export PATH := $(PATH):$(HOME)/.cargo/bin

BUILD_PACKAGES := build-essential clang libclang-dev pkg-config \
	libavcodec-dev libavformat-dev libavutil-dev libswscale-dev
FOOTAGE_PACKAGES := ffmpeg opencv-doc python3-imageio

.DEFAULT_GOAL := develop
.NOTPARALLEL:
.PHONY: toolchain develop demo test test-rust test-python test-mutations test-tools lint bench bench-tools

toolchain:
	@$(APT) $(BUILD_PACKAGES)
	@scripts/rust-install

# The Python package and the command, built into $(VENV).
develop: toolchain
	@$(PIP) 'maturin>=1.9,<2' numpy
	VIRTUAL_ENV=$(abspath $(VENV)) $(VENV)/bin/maturin develop --release

# Samples a generated video, or VIDEO=path, into demo/.
demo: develop
	@$(APT) ffmpeg
	@$(PYTHON) scripts/demo.py "$$VIDEO"

test: test-rust test-python

test-tools: toolchain
	@$(APT) $(FOOTAGE_PACKAGES) nginx openssl
	@$(PIP) -r tests/requirements.txt

test-rust: test-tools
	cargo test --workspace --exclude framepick-python

# Narrow it with ARGS, such as ARGS='-k damage'.
test-python: develop test-tools
	$(PYTHON) -m pytest -n auto --timeout 300 $(ARGS)

# The differential test with many more seeds than `make test` gives it.
SEEDS ?= 200
test-mutations: develop test-tools
	FRAMEPICK_SEEDS=$(SEEDS) $(PYTHON) -m pytest -n auto --timeout 300 tests/engine/test_differential.py

lint: toolchain
	@$(PIP) mypy numpy ruff typing_extensions
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

# ARGS gives the seconds for each target, and then the targets if not all.
.PHONY: fuzz
fuzz: develop
	@$(APT) ffmpeg
	PATH=$(abspath $(VENV))/bin:$$PATH PYTHONPATH=tests fuzz/make_seeds.py
	fuzz/run $(or $(ARGS),120)

bench-tools:
	@$(APT) $(FOOTAGE_PACKAGES) nginx
	@$(PIP) -r bench/requirements.txt

# ARGS='--help' lists the sections and options.
bench: develop bench-tools
	$(PYTHON) -m bench $(ARGS)

# These hosts' video reading runs without their other dependencies, so each bare wheel goes in a
# folder of its own, where it cannot disturb the environment's torch.
BARE_HOSTS := $(addprefix $(abspath $(VENV))/,vllm-0.35.0 sglang-1.0.1 lerobot-0.7.1)
HOSTS_PATH := $(subst $() ,:,$(BARE_HOSTS))
.PHONY: hosts test-integrations bench-integrations

hosts: develop $(BARE_HOSTS)
	@$(APT) $(FOOTAGE_PACKAGES) iproute2
	@$(PIP) -r tests/integrations/requirements.txt

# LeRobot asks for Python 3.12, but its video reader runs on 3.11.
$(BARE_HOSTS): | develop
	$(PYTHON) -m pip install --quiet --no-deps --no-compile --ignore-requires-python \
		--target $@ $(subst -,==,$(@F))

test-integrations: hosts
	PYTHONPATH=$(HOSTS_PATH) scripts/isolate-ray $(PYTHON) -m pytest --timeout 300 tests/integrations $(ARGS)

# On the wheel, since that is what users get.
bench-integrations: hosts wheel-site bench-tools
	PYTHONPATH=$(abspath $(WHEEL_SITE)):$(HOSTS_PATH) scripts/isolate-ray $(PYTHON) -m bench.hosts $(ARGS)

# The reader in a real viewer, on a virtual screen. napari and Qt get an environment of their own.
NAPARI_VENV := .venv-napari
SCREEN_PACKAGES := xvfb xauth libdbus-1-3 libegl1 libfontconfig1 libgl1 libgl1-mesa-dri libglib2.0-0 \
	libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0
.PHONY: test-napari

test-napari:
	@$(MAKE) develop VENV=$(NAPARI_VENV)
	@$(APT) ffmpeg $(SCREEN_PACKAGES)
	@scripts/pip-install $(NAPARI_VENV) 'napari[pyqt6]==0.9.2' pytest
	xvfb-run -a $(NAPARI_VENV)/bin/python -m pytest tests/integrations/napari_viewer.py $(ARGS)

include packaging/wheel.mk packaging/compatibility.mk
