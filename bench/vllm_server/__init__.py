"""A real vLLM server on a CPU, with tiny random models. `bench/vllm_server.mk` sets it up."""
