"""The controller's page, as the chart installs it."""
import json
import re
from contextlib import closing

import pytest

from harness import eventually
from harness.shipping import Release

from .workloads import deployment

TOKEN = "a-token-for-this-test"
HOST = "podstall.example.com"
QUICK = {"limits": {"stages": {"InitError": "1s"}}}


@pytest.fixture(scope="module")
def release(cluster):
    with Release(cluster, {"config": QUICK, "ui": {"enabled": True}}) as release:
        yield release


def test_port_forward_is_the_only_way_in_by_default(cluster, release):
    namespace = cluster.new_namespace("shop")
    cluster.api.create(deployment("web", "exit 1", 1), namespace)
    cluster.api.create(deployment("well", "true", 1), namespace)
    assert "port-forward deployment/podstall 8081" in release.notes
    port = cluster.network.free_port()
    [command] = re.findall(r"kubectl .* get secret .*", release.notes)
    address = cluster.run("sh", "-c", command).stdout
    [token] = re.findall(r"^http://127\.0\.0\.1:8081/\?token=(\w{32})\n$", address)

    def ask(view, name):
        path = f"/api/v1/{view}?namespace={namespace}&kind=Deployment&name={name}"
        assert cluster.network.get(port, path)[0] == 401
        status, text = cluster.network.get(port, f"{path}&token={token}")
        assert status == 200, text
        return json.loads(text)

    with cluster.start("kubectl", "-n", release.namespace, "port-forward", "deploy/podstall", f"{port}:8081") as tunnel:
        eventually(lambda: "Forwarding from" in tunnel.log())
        assert "<title>podstall" in cluster.network.get(port, "/")[1]
        eventually(lambda: (ask("workload", "web")["item"] or {}).get("stalled"))
        eventually(lambda: (ask("workload", "well")["item"] or {}).get("status") == "Running")
        # A note would tell of a right that the chart does not grant.
        assert ask("workload", "well")["notes"] == ask("patch", "well")["notes"] == []
        assert "migrate" in ask("patch", "well")["patch"]
    cluster.api.delete(cluster.api.get("Namespace", "", namespace))
    for pod in release.pods():
        with pytest.raises(ConnectionRefusedError):
            cluster.network.connect(pod["status"]["podIP"], 8081)
    release.upgrade({"config": QUICK, "ui": {"enabled": True}})
    assert cluster.run("sh", "-c", command).stdout == address


def test_the_service_takes_a_token_and_a_host(cluster, release):
    cluster.kubectl("-n", release.namespace, "create", "secret", "generic", "page", f"--from-literal=token={TOKEN}")
    release.upgrade({"networkPolicy": {"enabled": True}, "ui": {
        "enabled": True, "service": {"enabled": True}, "tokenSecret": "page", "allowedHosts": [HOST]}})

    def endpoints():
        slices = cluster.api.items("EndpointSlice", release.namespace,
                                   labelSelector="kubernetes.io/service-name=podstall-ui")
        ready = [(each["addresses"][0], found["ports"][0]["port"]) for found in slices if found.get("ports")
                 for each in found["endpoints"] or [] if each["conditions"]["ready"]]
        assert len(ready) == 2
        return ready

    def status(endpoint, host, token):
        with closing(cluster.network.http(*endpoint)) as connection:
            connection.request("GET", "/api/v1/incidents", headers={"Host": host, "Authorization": f"Bearer {token}"})
            return connection.getresponse().status

    # The standby answers as the leader does.
    for endpoint in eventually(endpoints):
        eventually(lambda: status(endpoint, HOST, TOKEN) == 200)
        assert (status(endpoint, HOST, "wrong"), status(endpoint, "other.example.com", TOKEN)) == (401, 403)
