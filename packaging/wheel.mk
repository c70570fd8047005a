# The self-contained wheels. TARGET is one of those in targets.py, and by default this machine's.

export TARGET
WHEEL_SITE := target/wheel-site
# The wheel goes in a folder of its own, which hides the development build from Python.
WITH_WHEEL := PYTHONPATH=$(abspath $(WHEEL_SITE)) PATH="$(abspath $(VENV))/bin:$$PATH" $(PYTHON)
# `make test` runs every test on the system's FFmpeg. These are the ones whose outcome can depend on
# the version of FFmpeg, or on how the wheel is compiled and linked. WHEEL_TESTS=tests runs them all.
WHEEL_TESTS ?= tests/engine tests/output tests/sound \
	tests/api/test_damage.py tests/api/test_lifetime.py tests/sources/test_http.py
REFERENCE := target/reference
EMULATOR_linux-aarch64 := qemu-user
EMULATOR_windows-x86_64 := wine wine64
.PHONY: wheel-tools wheel wheel-site wheel-test-tools test-wheel reference test-cross bench-wheel
.PHONY: test-install test-packages

# Where LLVM 22 is not to be had, FFmpeg is built without a profile.
wheel-tools: toolchain
	@$(APT) curl llvm nasm xz-utils $(FOOTAGE_PACKAGES)
	-@$(APT) llvm-22 libclang-rt-22-dev
	@$(PIP) -r packaging/requirements.txt

# FFmpeg is built once and cached.
wheel: wheel-tools
	$(PYTHON) packaging/build_wheel.py

wheel-site: wheel
	rm -rf $(WHEEL_SITE)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps \
		--target $(WHEEL_SITE) "$$($(PYTHON) packaging/targets.py)"

wheel-test-tools: test-tools
	@$(PIP) auditwheel av lief opencv-python-headless torch torchcodec

# The Python tests against this machine's wheel. Takes ARGS like test-python.
test-wheel: wheel-site wheel-test-tools
	$(WITH_WHEEL) -m pytest -n auto --timeout 300 \
		packaging/test_contents.py packaging/test_wheel.py $(WHEEL_TESTS) $(ARGS)

# The corpus, with what FFmpeg and this machine's wheel make of it.
reference: wheel-site test-tools
	rm -rf $(REFERENCE)
	$(PYTHON) -m tests.corpus --answers $(REFERENCE)
	$(WITH_WHEEL) packaging/reference.py $(REFERENCE)

# Another platform's wheel: inspected and, where there is an emulator, run against the reference.
test-cross: wheel
	@$(PIP) auditwheel lief pytest
	$(PYTHON) -m pytest packaging/test_contents.py
ifdef EMULATOR_$(TARGET)
	@$(APT) $(EMULATOR_$(TARGET))
	$(MAKE) reference TARGET=
	$(PYTHON) packaging/emulation.py $(REFERENCE) -n auto --timeout 900 \
		@packaging/platform-tests.txt $(ARGS)
endif

# The benchmark, on the wheel. Takes ARGS like bench.
bench-wheel: wheel-site bench-tools
	$(WITH_WHEEL) -m bench $(ARGS)

# pip from git and from the sdist, and cargo from git.
test-install: toolchain
	@$(APT) ffmpeg git
	@$(PIP) 'maturin>=1.9,<2' pytest
	$(PYTHON) -m pytest packaging/test_install.py $(ARGS)

# Packs the crates and the sdist, and checks their metadata and that of any wheel in dist/.
test-packages: maturin
	@$(PIP) twine
	cargo package --workspace --exclude framepick-python $(ARGS)
	$(VENV)/bin/maturin sdist --out dist
	$(PYTHON) -m twine check --strict dist/*
