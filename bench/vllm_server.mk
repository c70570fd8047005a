# A real vLLM server on a CPU. Its environment takes 7 GB, so it is cached and kept out of CI.
VLLM_ENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/framepick/vllm
VLLM_PYTHON := $(VLLM_ENV)/bin/python
VLLM_TESTS := $(addprefix tests/integrations/,test_vllm.py vllm_renderer.py vllm_serving.py \
	test_transformers_pass.py test_qwen_vl_utils.py)
.PHONY: vllm-env test-vllm bench-vllm

$(VLLM_ENV)/installed: $(wildcard bench/vllm_server/*.txt bench/vllm_server/on_cpu/*.*)
	@scripts/pip-install $(VLLM_ENV) uv
	$(VLLM_ENV)/bin/uv pip install --quiet --native-tls --python $(VLLM_PYTHON) \
		--excludes bench/vllm_server/gpu_only.txt -r bench/vllm_server/requirements.txt
	rm -rf $(VLLM_ENV)/on_cpu && cp -r bench/vllm_server/on_cpu $(VLLM_ENV)/on_cpu
	$(VLLM_ENV)/bin/uv pip install --quiet --native-tls --python $(VLLM_PYTHON) \
		--reinstall --no-deps $(VLLM_ENV)/on_cpu
	touch $@

$(VLLM_ENV)/models: bench/vllm_server/tiny_models.py | $(VLLM_ENV)/installed
	HF_HUB_OFFLINE=1 $(VLLM_PYTHON) $< $@.partial
	rm -rf $@ && mv $@.partial $@

vllm-env: $(VLLM_ENV)/installed $(VLLM_ENV)/models
	@$(APT) $(FOOTAGE_PACKAGES) iproute2

# framepick is not built a second time. vLLM finds its plugin in a copy of the package's metadata.
test-vllm: develop vllm-env
	rm -rf $(VLLM_ENV)/metadata && mkdir $(VLLM_ENV)/metadata
	cp -r $(VENV)/lib/python*/site-packages/framepick-*.dist-info $(VLLM_ENV)/metadata
	PYTHONPATH=$(abspath python):$(VLLM_ENV)/metadata \
		scripts/isolate-ray $(VLLM_PYTHON) -m pytest --timeout 1800 $(VLLM_TESTS) $(ARGS)

# On the wheel, since that is what users get. ARGS='--help' lists the options.
bench-vllm: wheel-site vllm-env
	PYTHONPATH=$(abspath $(WHEEL_SITE)) scripts/isolate-ray $(VLLM_PYTHON) -m bench.vllm_server $(ARGS)
