# The self-contained wheels. TARGET is one of those in targets.py, and by default this machine's.

export TARGET
WHEEL_SITE := target/wheel-site
# The wheel goes in a folder of its own, which hides the development build from Python.
WITH_WHEEL := PYTHONPATH=$(abspath $(WHEEL_SITE)) PATH="$(abspath $(VENV))/bin:$$PATH" $(PYTHON)
WHEEL_TESTS ?= tests
REFERENCE := target/reference
PLATFORM_TESTS := packaging/test_platform.py tests/engine/test_exactness.py \
	tests/api/test_lifetime.py::test_exiting_while_a_daemon_thread_decodes
EMULATOR_linux-aarch64 := qemu-user
EMULATOR_windows-x86_64 := wine wine64
.PHONY: wheel wheel-site test-wheel reference test-cross bench-wheel test-install

# FFmpeg is built once and cached. Where LLVM 22 is not to be had, it goes without a profile.
wheel: toolchain
	@$(APT) curl llvm nasm xz-utils $(FOOTAGE_PACKAGES)
	-@$(APT) llvm-22 libclang-rt-22-dev
	@$(PIP) -r packaging/requirements.txt
	$(PYTHON) packaging/build_wheel.py

wheel-site: wheel
	rm -rf $(WHEEL_SITE)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps \
		--target $(WHEEL_SITE) "$$($(PYTHON) packaging/targets.py)"

# The Python tests against this machine's wheel. Takes ARGS like test-python.
test-wheel: wheel-site test-tools
	@$(PIP) auditwheel av lief opencv-python-headless torch torchcodec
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
	$(PYTHON) packaging/emulation.py $(REFERENCE) -n auto --timeout 900 $(PLATFORM_TESTS) $(ARGS)
endif

# The benchmark, on the wheel. Takes ARGS like bench.
bench-wheel: wheel-site bench-tools
	$(WITH_WHEEL) -m bench $(ARGS)

# pip from git and from the sdist, and cargo from git.
test-install: toolchain
	@$(APT) ffmpeg git
	@$(PIP) 'maturin>=1.9,<2' pytest
	$(PYTHON) -m pytest packaging/test_install.py $(ARGS)
