"""A Ray cluster on this machine, for tests and benchmarks, that starts only when isolated."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"


def require_isolation() -> None:
    """Raises unless this process has what `scripts/isolate-ray` sets up."""
    switches = ("RAY_USAGE_STATS_ENABLED", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")
    if not (
        [name for _, name in socket.if_nameindex()] == ["lo"]
        and (Path.home() / "ray_bootstrap_config.yaml").exists()
        and all(os.environ.get(name) == "0" for name in switches)
    ):
        raise RuntimeError(
            "Not starting Ray, which would ask cloud metadata addresses. "
            "Put scripts/isolate-ray in front of this command."
        )


@contextmanager
def local_cluster(cpus_by_node: Sequence[int], store_bytes: int = 500 * 2**20) -> Iterator[None]:
    """Starts a node for each CPU count, connects to them, and stops them afterwards."""
    require_isolation()
    import ray
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        for cpus in cpus_by_node:
            cluster.add_node(
                num_cpus=cpus,
                object_store_memory=store_bytes,
                node_ip_address=LOOPBACK,
                include_dashboard=False,
            )
        ray.init(address=cluster.address, _node_ip_address=LOOPBACK)
        ray.data.DataContext.get_current().enable_progress_bars = False
        yield
    finally:
        ray.shutdown()
        cluster.shutdown()
