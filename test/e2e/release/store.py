"""Puts saved objects into a lab cluster as a backup would.

The API gives a new object a new UID and creation time, and what podstall stores depends on both.
"""
import base64
import json
import subprocess

from harness import Cluster, Object, eventually


def restore(cluster: Cluster, obj: Object) -> Object:
    """Writes a namespaced object to the cluster's etcd, and returns it as the API server then serves it."""
    kind, namespace, name = obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]
    entry = {"key": f"/registry/{kind.lower()}s/{namespace}/{name}", "value": json.dumps(obj)}
    body = json.dumps({field: base64.b64encode(text.encode()).decode() for field, text in entry.items()})
    subprocess.run(["curl", "-fsS", "--noproxy", "*", "--unix-socket", "etcd:2379", "--data-binary", "@-",
                    "http://localhost/v3/kv/put"], cwd=cluster.folder, input=body, text=True, check=True,
                   stdout=subprocess.DEVNULL)
    return eventually(lambda: cluster.api.get(kind, namespace, name), f"{kind} {name} to be served")


def make_namespace(cluster: Cluster, name: str) -> None:
    """Unlike Cluster.new_namespace, with the very name that the saved objects have."""
    cluster.api.create({"kind": "Namespace", "metadata": {"name": name}})
    cluster.api.create({"kind": "ServiceAccount", "metadata": {"name": "default"}}, name)
