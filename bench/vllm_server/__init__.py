"""A real vLLM server on a CPU, with tiny random models. `tests/integrations/vllm.mk` sets it up."""
