# The self-contained wheel.

WHEEL_SITE := target/wheel-site
# The wheel goes in a folder of its own, which hides the development build from Python.
WITH_WHEEL := PYTHONPATH=$(abspath $(WHEEL_SITE)) PATH="$(abspath $(VENV))/bin:$$PATH" $(PYTHON)
WHEEL_TESTS ?= tests
.PHONY: wheel wheel-site test-wheel bench-wheel test-install

# FFmpeg is built once and cached. Where LLVM 22 is not to be had, it goes without a profile.
wheel: toolchain
	@$(APT) curl nasm xz-utils $(FOOTAGE_PACKAGES)
	-@$(APT) llvm-22 libclang-rt-22-dev
	@$(PIP) -r packaging/requirements.txt
	$(PYTHON) packaging/build_wheel.py

wheel-site: wheel
	rm -rf $(WHEEL_SITE)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps \
		--target $(WHEEL_SITE) dist/*.whl

# The Python tests against the wheel. Takes ARGS like test-python.
test-wheel: wheel-site test-tools
	@$(PIP) auditwheel av opencv-python-headless torch torchcodec
	$(WITH_WHEEL) -m pytest -n auto --timeout 300 \
		packaging/test_contents.py packaging/test_wheel.py $(WHEEL_TESTS) $(ARGS)

# The benchmark, on the wheel. Takes ARGS like bench.
bench-wheel: wheel-site bench-tools
	$(WITH_WHEEL) -m bench $(ARGS)

# pip from git and from the sdist, and cargo from git.
test-install: toolchain
	@$(APT) ffmpeg git
	@$(PIP) 'maturin>=1.9,<2' pytest
	$(PYTHON) -m pytest packaging/test_install.py $(ARGS)
