"""How hack/setup finds Kubernetes, CoreDNS and Helm, against a local stand-in for their download sites."""
import functools
import hashlib
import http.server
import io
import os
import platform
import shutil
import subprocess
import tarfile
import threading

import pytest

from harness import ROOT

PROGRAMS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl"]
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
UTILITIES = "bash chmod curl dirname gzip mkdir mv rm sha256sum tar uname".split()


def program(version):
    return f"#!/bin/sh\necho Kubernetes v{version}\n".encode()


def release_of(name):
    return (ROOT / "hack/lib/downloads.sh").read_text().split(f"{name}_RELEASE=")[1].split()[0]


class Machine:
    """One with neither Kubernetes nor a conda client, and a site that serves release 1.2.3."""

    def __init__(self, folder):
        self.bin, self.site, self.cache = folder / "bin", folder / "site", folder / "cache"
        self.installed = self.cache / "k8s-1.2.3" / "bin"
        self.release = self.site / "v1.2.3" / "bin" / "linux" / ARCHITECTURE
        self.requests = []
        self.url = ""
        self.bin.mkdir()
        self.release.mkdir(parents=True)
        self.put_on_path("npm", b"#!/bin/sh\n")
        for name in UTILITIES:
            (self.bin / name).symlink_to(shutil.which(name))
        for name in PROGRAMS:
            (self.release / name).write_bytes(program("1.2.3"))
            (self.release / f"{name}.sha256").write_text(hashlib.sha256(program("1.2.3")).hexdigest())

    def publish_archive(self, path, member_name, checksum_suffix):
        archive = self.site / path
        archive.parent.mkdir(exist_ok=True)
        content = program(os.path.basename(member_name))
        member = tarfile.TarInfo(member_name)
        member.size, member.mode = len(content), 0o755
        with tarfile.open(archive, "w:gz") as tar:
            tar.addfile(member, io.BytesIO(content))
        checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
        archive.with_name(archive.name + checksum_suffix).write_text(f"{checksum}  {archive.name}\n")

    def put_on_path(self, name, content):
        (self.bin / name).write_bytes(content)
        (self.bin / name).chmod(0o755)

    def setup(self, purpose):
        env = {"PATH": str(self.bin), "HOME": str(self.cache), "XDG_CACHE_HOME": str(self.cache),
               "K8S_VERSION": "1.2.3", "K8S_DOWNLOADS": self.url, "HELM_DOWNLOADS": self.url,
               "COREDNS_DOWNLOADS": self.url}
        return subprocess.run([ROOT / "hack/setup", purpose], env=env, capture_output=True, text=True)


@pytest.fixture
def machine(tmp_path):
    result = Machine(tmp_path)

    class Site(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            result.requests.append(self.path)

    handler = functools.partial(Site, directory=result.site)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        result.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield result
        server.shutdown()


def test_the_official_release_is_downloaded_once(machine):
    assert machine.setup("cluster").returncode == 0
    assert sorted(os.listdir(machine.installed)) == sorted(PROGRAMS)
    assert subprocess.check_output([machine.installed / "kubectl"]) == b"Kubernetes v1.2.3\n"
    machine.requests.clear()
    assert machine.setup("cluster").returncode == 0
    assert machine.requests == []


def test_helm_is_downloaded(machine):
    machine.publish_archive(f"helm-v{release_of('HELM')}-linux-{ARCHITECTURE}.tar.gz",
                            f"linux-{ARCHITECTURE}/helm", ".sha256sum")
    assert machine.setup("test").returncode == 0
    assert os.listdir(machine.installed) == ["helm"]
    assert subprocess.check_output([machine.installed / "helm"]) == b"Kubernetes vhelm\n"


def test_coredns_is_downloaded(machine):
    release = release_of("COREDNS")
    machine.publish_archive(f"v{release}/coredns_{release}_linux_{ARCHITECTURE}.tgz", "coredns", ".sha256")
    assert machine.setup("node").returncode == 0
    assert os.listdir(machine.installed) == ["coredns"]
    assert subprocess.check_output([machine.installed / "coredns"]) == b"Kubernetes vcoredns\n"


@pytest.mark.parametrize("file, content, complaint", [
    ("kubelet", b"cut short", "does not match its checksum"),
    ("kubelet.sha256", b"", "does not match its checksum"),
    ("kubelet.sha256", None, "could not download"),
    ("kubelet", None, "could not download"),
])
def test_an_unverified_download_is_not_kept(machine, file, content, complaint):
    damaged = machine.release / file
    intact = damaged.read_bytes()
    damaged.unlink()
    if content is not None:
        damaged.write_bytes(content)
    result = machine.setup("cluster")
    assert result.returncode == 1
    assert complaint in result.stderr.splitlines()[-1]
    assert not list(machine.installed.glob("kubelet*"))

    damaged.write_bytes(intact)
    assert machine.setup("cluster").returncode == 0
    assert sorted(os.listdir(machine.installed)) == sorted(PROGRAMS)


@pytest.mark.parametrize("version, downloads", [("1.2.3", False), ("1.0.0", True)])
def test_path_comes_first_if_it_has_the_release_asked_for(machine, version, downloads):
    for name in PROGRAMS:
        machine.put_on_path(name, program(version))
    assert machine.setup("cluster").returncode == 0
    assert bool(machine.requests) == downloads


@pytest.mark.parametrize("client, status", [("micromamba", 0), ("mamba", 0), ("conda", 0), ("conda", 1)])
def test_conda_forge_comes_next_unless_it_fails(machine, client, status):
    machine.put_on_path(client, f'#!/bin/sh\necho "$@"\nexit {status}\n'.encode())
    result = machine.setup("cluster")
    assert result.returncode == 0
    assert "--channel conda-forge kubernetes-server=1.2.3" in result.stdout
    assert bool(machine.requests) == (status != 0)
