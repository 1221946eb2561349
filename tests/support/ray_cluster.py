"""A Ray cluster on loopback: a head that does no work, and two workers."""

import os
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def loopback_cluster():
    with tempfile.TemporaryDirectory() as home, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        # Without this file a head asks the clouds' metadata servers where it is running.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{closed.getsockname()[1]}/",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
        }
        with patch.dict(os.environ, settings):
            from ray.cluster_utils import Cluster

            node = {"node_ip_address": "127.0.0.1", "object_store_memory": 10**8}
            cluster = Cluster()
            try:
                cluster.add_node(num_cpus=0, include_dashboard=False, **node)
                for _ in range(2):
                    cluster.add_node(num_cpus=1, **node)
                yield cluster
            finally:
                cluster.shutdown()


class Saboteur:
    """A reporter that kills one of the workers once the first photo has come back."""

    def __init__(self, cluster):
        self.cluster, self.quiet = cluster, True

    def note(self, message):
        pass

    def track(self, items, label, total):
        for k, item in enumerate(items):
            if k == 0 and label == "Encoding photos":
                self.cluster.remove_node(
                    next(iter(self.cluster.worker_nodes)), allow_graceful=False
                )
            yield item
