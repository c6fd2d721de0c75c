"""hack/demo and hack/bench do what they say."""
import json
import os
import re
import subprocess

import pytest

from harness import PODSTALL, ROOT
from harness.network import Network


def hack(*command):
    return subprocess.run(command, cwd=ROOT, env=os.environ | {"PODSTALL": str(PODSTALL)}, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=900)


def demo(*confined):
    """Runs it, and opens its page from the host as soon as the broken Pods have been found."""
    said, on_page = "", []
    with subprocess.Popen([*confined, "hack/demo"], cwd=ROOT, env=os.environ | {"PODSTALL": str(PODSTALL)}, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for line in process.stdout:
            said += line
            if line.startswith("Now to fix that root"):
                port, query = re.search(r"in a browser:\s+http://127\.0\.0\.1:(\d+)/(\S+)", said).groups()
                page, refused, stalls = (Network(None).get(int(port), path)
                                         for path in ("/" + query, "/api/v1/stalls", "/api/v1/stalls" + query))
                assert "<title>podstall</title>" in page[1] and refused[0] == 401
                on_page = [item["name"] for item in json.loads(stalls[1])["items"]]
    assert "bad-tag" in on_page, said
    return subprocess.CompletedProcess(process.args, process.returncode, said, "")


def expect_a_whole_tour(result):
    assert result.returncode == 0, result.stdout + result.stderr
    for row in ("init-fails +InitError +init-container +ContainerCrashing", "healthy +<none>",
                "Warning +PodStalled +pod/bad-tag", "Normal +PodRecovered +pod/missing-secret-env-fixed",
                "InitNotFinishing +Pod/missing-secret-env-fixed", "Normal +PodRecovered +pod/init-hangs"):
        assert re.search(row, result.stdout), result.stdout
    assert re.search(r"\nChain\n  pod/init-hangs.*\n.*\n  service/db.*\n.*\n"
                     r"  pod/missing-secret-env-fixed \(MissingSecret\)  <-- the root\n", result.stdout), result.stdout
    before, after = result.stdout.split("kubectl create secret generic late")[-2:]
    assert 'cause="MissingSecret"' in before and 'cause="MissingSecret"' not in after


def test_the_demo_with_a_real_node(needs_node):
    result = demo()
    expect_a_whole_tour(result)
    assert "NXDOMAIN" in result.stdout


def test_the_demo_replays_where_it_may_not_make_namespaces():
    confined = ["setpriv", "--bounding-set=-sys_admin"] if os.geteuid() == 0 else []
    result = demo(*confined)
    expect_a_whole_tour(result)
    assert "replayed from recordings" in " ".join(result.stdout.split())


@pytest.mark.full
def test_every_row_of_the_benchmark_runs():
    """Whether it meets its targets is for a quiet machine to say."""
    result = hack("hack/bench", "--scale", "0.01")
    assert result.stderr == ""
    assert re.findall(r"^\w+$", result.stdout, re.MULTILINE) == (
        "sync namespaces file large events updates idle storm stalled root ui churn explain".split())
