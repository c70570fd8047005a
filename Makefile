# Every target installs what it needs and says so. The main ones: demo, check, test, bench.

VENV ?= .venv
PYTHON := $(VENV)/bin/python
PYTEST := $(PYTHON) -m pytest --timeout 300
PIP := scripts/pip-install $(VENV)
APT := scripts/apt-install
export PATH := $(PATH):$(HOME)/.cargo/bin

BUILD_PACKAGES := build-essential clang libclang-dev pkg-config \
	libavcodec-dev libavformat-dev libavutil-dev libswscale-dev
FOOTAGE_PACKAGES := ffmpeg opencv-doc python3-imageio
# The crates share their compiled dependencies only if every command selects them all.
CRATES := --workspace --features framepick/ndarray

.DEFAULT_GOAL := develop
.NOTPARALLEL:
.PHONY: toolchain maturin develop demo lint check test test-build test-tools test-rust test-python
.PHONY: test-mutations tools bench bench-tools

toolchain:
	@$(APT) $(BUILD_PACKAGES)
	@scripts/rust-install

maturin: toolchain
	@$(PIP) 'maturin>=1.9,<2' numpy

# The Python package and the command, built into $(VENV).
DEVELOP := VIRTUAL_ENV=$(abspath $(VENV)) $(VENV)/bin/maturin develop
develop: maturin
	$(DEVELOP) --release

# Samples a generated video, or VIDEO=path, into demo/.
demo: develop
	@$(APT) ffmpeg
	@$(PYTHON) scripts/demo.py "$$VIDEO"

lint: toolchain
	@$(PIP) mypy numpy ruff typing_extensions
	cargo fmt --all --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	cargo clippy $(CRATES) --all-targets -- -D warnings

# The edit loop: the linters, Rust's unit tests, and quick Python tests of each part. So few tests
# would not repay an optimised build.
QUICK_TESTS := tests/api --ignore tests/api/test_cancel.py --ignore tests/api/test_lifetime.py \
	$(patsubst %,tests/engine/test_%.py,differential selection stepping) \
	tests/command/test_output.py tests/output/test_model.py tests/project tests/sound/test_samples.py
check: OPTIMISED :=
check: lint test-tools test-build
	cargo test $(CRATES) --exclude framepick-python --lib --quiet
	FRAMEPICK_SEEDS=1 $(PYTEST) -n auto --quiet --exitfirst $(QUICK_TESTS) $(ARGS)

test: test-rust test-python

test-tools: toolchain
	@$(APT) $(FOOTAGE_PACKAGES) nginx openssl
	@$(PIP) -r tests/requirements.txt

# Like develop, but it checks for overflow and reuses what `cargo test` compiled. Only the crates
# that the tests spend their time in are optimised.
OPTIMISED := framepick framepick-bitstream framepick-ffmpeg
test-build: maturin
	$(DEVELOP) $(OPTIMISED:%=--config profile.dev.package.%.opt-level=2)

test-rust: test-tools
	cargo test $(CRATES)

# Narrow it with ARGS, such as ARGS='-k damage'.
test-python: test-build test-tools
	$(PYTEST) -n auto $(ARGS)

# The differential tests, of frames and of sound, with many more seeds than `make test` gives them.
SEEDS ?= 200
test-mutations: test-build test-tools
	FRAMEPICK_SEEDS=$(SEEDS) $(PYTEST) -n auto $(wildcard tests/*/test_differential.py) $(ARGS)

# Installs all that CI needs, and builds nothing.
tools: maturin test-tools host-tools wheel-tools wheel-test-tools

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
BARE_HOSTS := $(addprefix $(abspath $(VENV))/,vllm-0.35.0 sglang-1.0.1)
HOSTS_PATH := $(subst $() ,:,$(BARE_HOSTS))
.PHONY: host-tools hosts test-integrations bench-integrations

hosts: develop host-tools

host-tools: $(BARE_HOSTS)
	@$(APT) $(FOOTAGE_PACKAGES) iproute2
	@$(PIP) -r tests/integrations/requirements.txt

$(BARE_HOSTS): | maturin
	$(PYTHON) -m pip install --quiet --no-deps --no-compile --ignore-requires-python \
		--target $@ $(subst -,==,$(@F))

test-integrations: test-build host-tools
	PYTHONPATH=$(HOSTS_PATH) scripts/isolate-ray $(PYTEST) tests/integrations $(ARGS)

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

include packaging/wheel.mk $(wildcard tests/*/*.mk)
