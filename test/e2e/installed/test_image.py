"""What the image holds, and that the program finds all it needs there."""
import json
import shutil
import tarfile

import pytest
import yaml

from harness import eventually
from harness.shipping import VERSION, output_of


@pytest.fixture(scope="module")
def unpacked(image, tmp_path_factory):
    """The image's configuration, its size uncompressed, and a folder with its files."""
    folder = tmp_path_factory.mktemp("unpacked")
    with tarfile.open(image) as archive:
        archive.extractall(folder)
    [manifest] = json.loads((folder / "manifest.json").read_text())
    root = folder / "root"
    root.mkdir()
    for layer in manifest["Layers"]:
        output_of("tar", "-C", root, "-xf", folder / layer)
    size = sum((folder / layer).stat().st_size for layer in manifest["Layers"])
    return json.loads((folder / manifest["Config"]).read_text())["config"], size, root


def test_it_is_small_and_has_no_root_user_and_no_shell(unpacked):
    config, size, root = unpacked
    print(f"{size / 1e6:.1f} MB")
    assert size < 40e6
    assert config["User"] == "65532:65532"
    files = [path for path in root.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [str(path.relative_to(root)) for path in files
            if path.stat().st_mode & 0o111 and ".so" not in path.name] == ["usr/bin/podstall"]
    assert not [path for path in files if path.stat().st_uid != 0 or path.stat().st_mode & 0o6022]
    assert VERSION in output_of("chroot", "--userspec=65532:65532", root, *config["Entrypoint"], "--version")


def test_it_resolves_names_and_trusts_its_bundle_of_certificates(cluster, unpacked, tmp_path):
    root = shutil.copytree(unpacked[2], tmp_path / "root", symlinks=True)
    root.chmod(0o755)
    (root / "etc" / "resolv.conf").write_text("nameserver 127.0.0.53\n")
    kubeconfig = yaml.safe_load(cluster.kubectl("config", "view", "--flatten"))
    kubeconfig["clusters"][0]["cluster"] = {"server": f"https://kubernetes.default.svc:{cluster.port}"}
    (root / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    namespace = cluster.new_namespace()

    def explain():
        return cluster.run("chroot", "--userspec=65532:65532", root, "/usr/bin/podstall", "explain",
                           "--kubeconfig=/kubeconfig", "-n", namespace, check=False)

    with cluster.start("dnsmasq", "--keep-in-foreground", "--conf-file=/dev/null", "--pid-file=",
                       "--no-resolv", "--no-hosts", "--bind-interfaces", "--listen-address=127.0.0.53",
                       "--local=/#/", "--host-record=kubernetes.default.svc,127.0.0.1"):
        eventually(lambda: cluster.network.connect("127.0.0.53", 53).close() is None, "dnsmasq to listen")
        assert "certificate" in explain().stderr  # The bundle lacks the cluster's own CA.
        bundle = root / "etc" / "ssl" / "certs" / "ca-certificates.crt"
        assert bundle.read_text().count("BEGIN CERTIFICATE") > 100
        bundle.write_text(bundle.read_text() + (cluster.folder / "ca.crt").read_text())
        result = explain()
        assert result.returncode == 0, result.stderr
