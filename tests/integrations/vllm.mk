# A real vLLM server on a CPU. Its environment takes 7 GB, so it is cached and kept out of CI.
VLLM_ENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/framepick/vllm
VLLM_PYTHON := $(VLLM_ENV)/bin/python
VLLM_INSTALL := scripts/pip-install $(VLLM_ENV)
# With nothing but loopback, so that no host can download or report anything.
VLLM_RUN := scripts/isolate-ray $(VLLM_PYTHON) -m
VLLM_DEVELOP := $(abspath python):$(VLLM_ENV)/metadata
VLLM_TESTS := $(addprefix tests/integrations/,test_vllm.py vllm_renderer.py vllm_serving.py \
	test_transformers_pass.py test_qwen_vl_utils.py)
.PHONY: vllm-env vllm-develop test-vllm bench-vllm test-sglang bench-sglang

$(VLLM_ENV)/installed: $(addprefix bench/vllm_server/,requirements.txt gpu_only.txt) \
		$(wildcard bench/vllm_server/on_cpu/*.*)
	$(VLLM_INSTALL) --excludes bench/vllm_server/gpu_only.txt -r bench/vllm_server/requirements.txt
	rm -rf $(VLLM_ENV)/on_cpu && cp -r bench/vllm_server/on_cpu $(VLLM_ENV)/on_cpu
	$(VLLM_INSTALL) --reinstall --no-deps $(VLLM_ENV)/on_cpu
	touch $@

$(VLLM_ENV)/models: bench/vllm_server/tiny_models.py | $(VLLM_ENV)/installed
	HF_HUB_OFFLINE=1 $(VLLM_PYTHON) $< $@.partial
	rm -rf $@ && mv $@.partial $@

vllm-env: $(VLLM_ENV)/installed $(VLLM_ENV)/models
	@$(APT) $(FOOTAGE_PACKAGES) iproute2

# framepick is not built a second time. The hosts find its plugins in a copy of its metadata.
vllm-develop: develop vllm-env
	rm -rf $(VLLM_ENV)/metadata && mkdir $(VLLM_ENV)/metadata
	cp -r $(VENV)/lib/python*/site-packages/framepick-*.dist-info $(VLLM_ENV)/metadata

test-vllm: vllm-develop
	PYTHONPATH=$(VLLM_DEVELOP) $(VLLM_RUN) pytest --timeout 1800 $(VLLM_TESTS) $(ARGS)

# The benchmarks run on the wheel, since that is what users get. ARGS='--help' lists the options.
bench-vllm: wheel-site vllm-env
	PYTHONPATH=$(abspath $(WHEEL_SITE)) $(VLLM_RUN) bench.vllm_server $(ARGS)

# SGLang's front end borrows that environment and its models.
$(VLLM_ENV)/sglang: bench/vllm_server/sglang.txt | $(VLLM_ENV)/installed
	$(VLLM_INSTALL) --no-deps --target $@.partial -r $<
	rm -rf $@ && mv $@.partial $@

test-sglang: vllm-develop $(VLLM_ENV)/sglang
	PYTHONPATH=$(VLLM_DEVELOP):$(VLLM_ENV)/sglang \
		$(VLLM_RUN) pytest --timeout 900 tests/integrations/sglang_serving.py $(ARGS)

bench-sglang: wheel-site vllm-env $(VLLM_ENV)/sglang
	PYTHONPATH=$(abspath $(WHEEL_SITE)):$(VLLM_ENV)/sglang $(VLLM_RUN) bench.sglang_front_end
