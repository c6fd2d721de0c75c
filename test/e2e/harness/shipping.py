"""What users install: the container image and the Helm chart."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Optional

import yaml

from .api import Object
from .cluster import ROOT, Cluster
from .metrics import Metrics
from .podstall import PODSTALL
from .waiting import eventually

CHART = ROOT / "charts" / "podstall"
VALUES: Object = yaml.safe_load((CHART / "values.yaml").read_text())
VERSION: str = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
# The chart's default, so that the tests need not override it. The kubelet finds it and never pulls.
IMAGE = f"{VALUES['image']['repository']}:{VERSION}"
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


def output_of(*command: object, stdin: str = "", cwd: Optional[Path] = None) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, input=stdin, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, f"{' '.join(words)}:\n{result.stdout[-6000:]}{result.stderr[-6000:]}"
    return result.stdout


def _buildah(work: Path, *arguments: object) -> str:
    return output_of("buildah", "--root", work / "store", "--runroot", work / "run",
                     "--storage-driver", "vfs", *arguments).strip()


def _build_dockerfile(archive: Path, work: Path, *options: object) -> Path:
    _buildah(work, "bud", "--isolation=chroot", "--pull-never", "--tag", IMAGE, *options, ROOT)
    _buildah(work, "push", IMAGE, f"docker-archive:{archive}:{IMAGE}")
    return archive


def assemble_image(archive: Path) -> Path:
    """Runs the Dockerfile, with the program under test in place of the one that it would compile."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        output_of(ROOT / "packaging" / "image-root", PODSTALL, work / "build" / "image")
        return _build_dockerfile(archive, work, f"--build-context=build={work / 'build'}")


def build_image(archive: Path) -> Path:
    """Runs the whole Dockerfile, over a Debian base that debootstrap makes."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        # The project's build uses ccache where it finds it.
        output_of("debootstrap", "--variant=minbase", "--include=ccache", "bookworm", work / "base")
        container = _buildah(work, "from", "scratch")
        _buildah(work, "copy", container, work / "base", "/")
        _buildah(work, "commit", "--rm", container, "localhost/debian:12")
        options = ["--build-arg=BUILD_BASE=localhost/debian:12"]
        if shutil.which("ccache"):
            cache = output_of("ccache", "--get-config=cache_dir").strip()
            os.makedirs(cache, exist_ok=True)
            options.append(f"--volume={cache}:/root/.cache/ccache")
        # npm gets this machine's registry, and trusts what this machine trusts.
        registry = output_of("npm", "config", "get", "registry").strip()
        (work / "npmrc").write_text(f"registry={registry}\ncafile=/run/host-ca.crt\n")
        options += [f"--volume={work / 'npmrc'}:/root/.npmrc:ro",
                    "--volume=/etc/ssl/certs/ca-certificates.crt:/run/host-ca.crt:ro"]
        return _build_dockerfile(archive, work, *options)


def ctr(cluster: Cluster, *arguments: object) -> str:
    return cluster.run("ctr", "-a", cluster.folder / "containerd.sock", "-n", "k8s.io", *arguments).stdout


def load_image(cluster: Cluster, archive: Optional[Path] = None) -> None:
    """Gives the cluster's node the image: by default, one assembled from the program under test."""
    with tempfile.TemporaryDirectory() as folder:
        ctr(cluster, "images", "import", archive or assemble_image(Path(folder) / "image.tar"))


def render(values: Optional[Object] = None, *options: str) -> list[Object]:
    """The chart's objects, by `helm template`."""
    text = output_of("helm", "template", "podstall", CHART, "--namespace=podstall", "--values=-", *options,
                     stdin=json.dumps(values or {}))
    return [obj for obj in yaml.safe_load_all(text) if obj]


def rules_of(values: Optional[Object] = None) -> str:
    """The Prometheus rules file that these values give."""
    [config_map] = render(values, "--show-only=templates/prometheusrule.yaml")
    return str(config_map["data"]["podstall.rules.yaml"])


class Release:
    """The chart, installed in a new "restricted" namespace and rolled out.

    As a context manager, it uninstalls on leaving, and shows the Pods' logs after a failure.
    """

    def __init__(self, cluster: Cluster, values: Optional[Object] = None) -> None:
        self._cluster = cluster
        self.namespace = cluster.new_namespace("podstall", labels=RESTRICTED)
        self.account = f"system:serviceaccount:{self.namespace}:podstall"
        self.notes = self._deploy("install", values or {})

    def __enter__(self) -> "Release":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is not None:
            print(self.logs())
        self.uninstall()

    def helm(self, *arguments: object, stdin: str = "") -> str:
        return self._cluster.run("helm", "--namespace", self.namespace, *arguments, stdin=stdin).stdout

    def upgrade(self, values: Object) -> None:
        """Replaces all values that were given before."""
        self.notes = self._deploy("upgrade", values, "--reset-values")

    def uninstall(self) -> None:
        self.helm("uninstall", "podstall", "--ignore-not-found")
        eventually(lambda: not self._cluster.api.items("Pod", self.namespace), "the replicas to go")

    def pods(self) -> list[Object]:
        """The replicas that have an address and are not being deleted."""
        return [pod for pod in self._cluster.api.items("Pod", self.namespace)
                if pod["status"].get("podIP") and "deletionTimestamp" not in pod["metadata"]]

    def leader(self) -> Object:
        """The Pod that holds the Lease. Fails while there is none."""
        holder = self._cluster.api.get("Lease", self.namespace, "podstall")["spec"].get("holderIdentity")
        assert holder, "the Lease is free"
        return self._cluster.api.get("Pod", self.namespace, holder)

    def metrics(self, pod: Optional[Object] = None) -> Metrics:
        """One scrape of a replica, by default the leader."""
        address = (pod or self.leader())["status"]["podIP"]
        status, text = self._cluster.network.get(VALUES["metrics"]["port"], "/metrics", host=address)
        assert status == 200, text
        return Metrics(text)

    def logs(self) -> str:
        result = self._cluster.run("kubectl", "logs", "-n", self.namespace, "--prefix", "--tail=60",
                                   "--selector=app.kubernetes.io/name=podstall", check=False)
        return result.stdout + result.stderr

    def _deploy(self, verb: str, values: Object, *options: str) -> str:
        if self._cluster.minor_version() < 30:  # The tests read annotations.
            values = {"rbac": {"allowUnconfined": True}} | values
        try:
            return self.helm(verb, "podstall", CHART, "--values=-", "--wait", "--timeout=3m", *options,
                             stdin=json.dumps(values))
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.logs()}") from error
