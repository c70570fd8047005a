"""The parts of the vLLM plugin."""
