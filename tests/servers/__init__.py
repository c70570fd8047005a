"""Servers on loopback for tests and benchmarks. Each is a context manager with a `url`."""

from .nginx import Nginx
from .proxy import Drop, Proxy, Reply, Rewrite, Stall

__all__ = ["Drop", "Nginx", "Proxy", "Reply", "Rewrite", "Stall"]
