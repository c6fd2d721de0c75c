"""A healthy release whose init container fails until its dependency has started, under wait and the controller."""
import json

from harness import PODSTALL, ROOT, Podstall, events_of, eventually

RELEASE = ROOT / "test" / "data" / "slow-dependency.yaml"


def test_a_crash_loop_on_a_starting_dependency_fails_no_release_and_pages_nobody(node_cluster):
    cluster, namespace = node_cluster, node_cluster.new_namespace("slow")

    def api_has_outlived_its_limit():
        """Its fifth run comes 70 s or more after its first."""
        return any(status["restartCount"] >= 4 for pod in cluster.api.items("Pod", namespace)
                   for status in pod["status"].get("initContainerStatuses", []))

    with Podstall(cluster, "-n", namespace) as controller, \
            cluster.start(PODSTALL, "wait", "-n", namespace, "--",
                          "kubectl", "apply", "-n", namespace, "-f", RELEASE) as wait:
        eventually(api_has_outlived_its_limit, timeout=180, interval=1)
        look = cluster.run(PODSTALL, "explain", "-n", namespace, "deployment/api", "-o", "json")
        [api] = json.loads(look.stdout)["items"]
        assert (api["stage"], api["stalled"]) == ("InitError", False)
        assert "It is waiting for Service cache" in api["message"] or "one more attempt" in api["message"]

        assert wait.wait(timeout=420) == 0
        assert controller.stalled(namespace) == {}
        assert events_of(cluster.api, namespace) == []
