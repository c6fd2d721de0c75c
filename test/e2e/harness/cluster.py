"""A real cluster, as hack/cluster starts it."""
import contextlib
import os
import secrets
import signal
import ssl
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator, Mapping, Optional
from urllib.parse import urlsplit

import yaml

from .api import Api, ApiError, Object
from .network import Network
from .process import Process
from .waiting import eventually

ROOT = Path(__file__).resolve().parents[3]
SCRIPT = ROOT / "hack" / "cluster"


def can_run_node() -> bool:
    return subprocess.run([SCRIPT, "can-run-node"]).returncode == 0


class Cluster:
    """Attaches to the cluster in `folder`. As a context manager, it cleans up on leaving."""

    def __init__(self, folder: Path, owned: bool = False) -> None:
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self._owned = owned
        self._pid = int((folder / "pid").read_text())
        self._processes: list[Process] = []
        self._namespaces: list[Object] = []
        mode = (folder / "mode").read_text().strip()
        self.has_node = mode == "node"
        self.network = Network(None if mode == "unprivileged" else self._pid)
        self._enter = [] if mode == "unprivileged" else [
            "nsenter", f"--net=/proc/{self._pid}/ns/net"]
        server = yaml.safe_load(self.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
        self.port = urlsplit(server).port or 443
        self.tls = ssl.create_default_context(cafile=folder / "ca.crt")
        self.tls.load_cert_chain(folder / "admin.crt", folder / "admin.key")
        self.api = Api(self.network, self.port, self.tls)
        self.env = {key: value for key, value in os.environ.items()
                    if not key.lower().endswith("_proxy")}
        self.env |= {"KUBECONFIG": str(self.kubeconfig),
                     "KUBECACHEDIR": str(folder / "kubectl-cache"),
                     "PATH": (folder / "path").read_text().strip()}

    @staticmethod
    def up(node: bool = False, apiserver_flags: str = "", kubelet_flags: str = "") -> "Cluster":
        """Starts a new cluster."""
        folder = Path(tempfile.gettempdir()) / f"podstall-{secrets.token_hex(4)}"
        try:
            subprocess.run([str(SCRIPT), "up", str(folder), *(["--node"] if node else [])],
                           env=os.environ | {"APISERVER_FLAGS": apiserver_flags, "KUBELET_FLAGS": kubelet_flags},
                           check=True)
            return Cluster(folder, owned=True)
        except BaseException:
            if folder.exists():
                subprocess.run([SCRIPT, "down", folder])
            raise

    @staticmethod
    def obtain(node: bool = False) -> "Cluster":
        """The cluster that $PODSTALL_CLUSTER names, else a new one."""
        if not os.environ.get("PODSTALL_CLUSTER"):
            return Cluster.up(node)
        cluster = Cluster(Path(os.environ["PODSTALL_CLUSTER"]).resolve())
        if node and not cluster.has_node:
            raise RuntimeError(f"{cluster.folder} has no node: start it with --node")
        return cluster

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the programs started here. A borrowed cluster loses the namespaces made here."""
        for process in self._processes:
            process.stop()
        if self._owned:
            subprocess.run([SCRIPT, "down", self.folder], check=True)
            return
        for namespace in self._namespaces:
            try:
                self.api.delete(namespace)
            except ApiError:
                pass  # The test has deleted it.

    def minor_version(self) -> int:
        return int(self.api.call("GET", "/version")["minor"].rstrip("+"))

    def new_namespace(self, prefix: str = "test", **metadata: Object) -> str:
        """Makes a namespace with a unique name, ready for Pods."""
        namespace = self.api.create({"kind": "Namespace",
                                     "metadata": {"generateName": prefix + "-", **metadata}})
        self._namespaces.append(namespace)
        name: str = namespace["metadata"]["name"]
        try:
            self.api.create({"kind": "ServiceAccount", "metadata": {"name": "default"}}, name)
        except ApiError as error:
            if error.status != 409:  # The controller manager was quicker.
                raise
        if self.has_node:  # Every Pod mounts it, and one that comes first is held up by a missing ConfigMap.
            eventually(lambda: self.api.items("ConfigMap", name, fieldSelector="metadata.name=kube-root-ca.crt"),
                       "the namespace's kube-root-ca.crt", timeout=120)
        return name

    def run(self, *command: object, stdin: str = "", check: bool = True, timeout: float = 300,
            env: Optional[Mapping[str, str]] = None) -> "subprocess.CompletedProcess[str]":
        """Runs a program in the cluster's network to its end."""
        words = [str(word) for word in command]
        result = subprocess.run(self._enter + words, env={**self.env, **(env or {})}, input=stdin,
                                capture_output=True, text=True, timeout=timeout)
        assert not check or result.returncode == 0, (
            f"{' '.join(words)}: exit {result.returncode}\n{result.stdout}{result.stderr}")
        return result

    def kubectl(self, *arguments: object, stdin: str = "") -> str:
        return self.run("kubectl", *arguments, stdin=stdin).stdout

    def apply(self, manifests: str, namespace: str = "default") -> list[Object]:
        """Creates the objects of a YAML text, and returns them as the server stored them."""
        return [self.api.create(obj, obj["metadata"].get("namespace", namespace))
                for obj in yaml.safe_load_all(manifests) if obj]

    def start(self, *command: object, env: Optional[Mapping[str, str]] = None) -> Process:
        """Starts a program in the cluster's network. It ends with `close` at the latest."""
        log = self.folder / "log" / f"{Path(str(command[0])).name}-{secrets.token_hex(3)}.log"
        process = Process([*self._enter, *command], log, {**self.env, **(env or {})})
        self._processes.append(process)
        return process

    @contextlib.contextmanager
    def hanging(self) -> Iterator[None]:
        """The API server answers nothing, and closes no connection."""
        server = self.component_pid("kube-apiserver")
        os.kill(server, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(server, signal.SIGCONT)

    def component_pid(self, program: str) -> int:
        """The process of one of this cluster's programs, such as "kube-apiserver"."""
        waiting = [self._pid]
        while waiting:
            pid = waiting.pop()
            try:
                if Path(f"/proc/{pid}/comm").read_text().strip() == program[:15]:
                    return pid
                waiting += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
            except (FileNotFoundError, ProcessLookupError):
                continue
        raise AssertionError(f"{program} is not running")
