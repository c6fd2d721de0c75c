"""The plugin file for k9s, and the archive and manifest for krew."""
import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile

import yaml

from harness import PODSTALL, ROOT
from harness.shipping import VERSION, output_of

PACKAGING = ROOT / "packaging"


def press_the_key(cluster, **values):
    """As k9s does it: each $NAME in an argument becomes its value, and the command starts without a shell."""
    [plugin] = yaml.safe_load((PACKAGING / "k9s.yaml").read_text())["plugins"].values()
    assert set(plugin) == {"shortCut", "description", "scopes", "command", "args", "background"}
    values = {"CONTEXT": cluster.kubectl("config", "current-context").strip(),
              "KUBECONFIG": f"{cluster.kubeconfig}:{cluster.folder / 'none'}", **values}
    arguments = [re.sub(r"\$([\w-]+)", lambda found: values[found[1]], each) for each in plugin["args"]]
    return cluster.run(plugin["command"], *arguments,
                       env={"PATH": f"{PODSTALL.parent}:{os.environ['PATH']}", "KUBECONFIG": ""}).stdout


def test_k9s_explains_the_selected_object_and_its_name_stays_text(api_cluster):
    shop = api_cluster.new_namespace()
    api_cluster.kubectl("run", "web", "--image=web", "-n", shop)
    pods = {"NAMESPACE": shop, "RESOURCE_NAME": "pods", "RESOURCE_GROUP": ""}
    assert "Holder:" in press_the_key(api_cluster, NAME="web", **pods)
    odd = "a'b\" $(echo c); `echo d`"
    assert f"pod/{odd} not found" in press_the_key(api_cluster, NAME=odd, **pods)
    assert "deployment/web not found" in press_the_key(api_cluster, NAME="web", NAMESPACE=shop,
                                                       RESOURCE_NAME="deployments", RESOURCE_GROUP="apps")
    node = press_the_key(api_cluster, NAME="made-up", NAMESPACE="-", RESOURCE_NAME="nodes", RESOURCE_GROUP="")
    assert "made-up" in node and "podstall:" not in node


def test_krew_s_manifest_names_what_a_release_publishes_and_that_runs(tmp_path):
    dist, store, links = (tmp_path / name for name in ("dist", "store", "bin"))
    dist.mkdir()
    jobs = yaml.safe_load((ROOT / ".github/workflows/release.yaml").read_text())["jobs"]
    assert "packaging/krew/archive /image /dist" in json.dumps(jobs["build"])
    assert '"dist/*"' in json.dumps(jobs["build"])
    assert re.search(r"packaging/krew/manifest dist .*gh release create .* dist/\*", json.dumps(jobs["publish"]))
    architectures = [each["architecture"] for each in jobs["build"]["strategy"]["matrix"]["include"]]

    output_of(PACKAGING / "image-root", PODSTALL, tmp_path / "image")
    output_of(PACKAGING / "krew" / "archive", tmp_path / "image", dist)
    [archive] = dist.iterdir()
    for architecture in architectures:
        if not (other := dist / f"podstall-linux-{architecture}.tar.gz").exists():
            other.write_text(architecture)
    output_of(PACKAGING / "krew" / "manifest", dist, "https://example.com/fork", f"v{VERSION}")

    manifest = yaml.safe_load((dist / "podstall.yaml").read_text())
    assert (manifest["metadata"]["name"], manifest["spec"]["version"]) == ("podstall", f"v{VERSION}")
    platforms = manifest["spec"]["platforms"]
    assert [each["selector"]["matchLabels"]["arch"] for each in platforms] == architectures
    for platform in platforms:
        file = dist / platform["uri"].removeprefix(f"https://example.com/fork/releases/download/v{VERSION}/")
        assert platform["selector"]["matchLabels"]["arch"] in file.name
        assert platform["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()

    with tarfile.open(archive) as packed:  # As krew installs it.
        assert all(member.isfile() or member.isdir() for member in packed)
        packed.extractall(store)
    shutil.rmtree(tmp_path / "image")
    links.mkdir()
    (links / "kubectl-podstall").symlink_to(store / platforms[0]["bin"])
    ran = subprocess.run(["kubectl", "podstall", "help"], capture_output=True, text=True,
                         env={"PATH": f"{links}:{os.environ['PATH']}", "LD_DEBUG": "libs"})
    assert "Usage: kubectl podstall" in ran.stdout and (store / "LICENSE").exists()
    assert re.search(rf"calling init: {store}/\S+libcurl", ran.stderr)
