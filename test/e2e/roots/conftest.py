import json
import threading

import pytest

from harness import PODSTALL, Cluster, Podstall, eventually

from .answers import ANSWERS, MANIFESTS, NAMESPACES, roots_in_metrics


class Chains:
    """roots.yaml under `podstall run --stall-after 30s`, whose every root is checked as it appears."""

    LIMIT = ("--stall-after", "30s")

    def __init__(self, cluster):
        self.cluster, self.api = cluster, cluster.api
        self.podstall = Podstall(cluster, *self.LIMIT)
        self.wrong_roots = set()
        self._namespaces = frozenset(NAMESPACES)
        self._over = threading.Event()
        self._checker = threading.Thread(target=self._check_every_root, daemon=True)
        self._checker.start()
        cluster.kubectl("apply", "-f", "-", stdin=MANIFESTS)

    def disturb(self, *namespaces):
        """The answers for these namespaces are about to stop being right."""
        self._namespaces -= set(namespaces)

    def explain(self, *arguments):
        result = self.cluster.run(PODSTALL, "explain", *self.LIMIT, *arguments, check=False)
        assert result.returncode in (0, 1), result.stderr
        return result.stdout

    def items(self, *arguments):
        return json.loads(self.explain("-o", "json", *arguments))["items"]

    def pod(self, namespace, app):
        pod, = self.api.items("Pod", namespace, labelSelector=f"app={app}")
        return pod

    def wrong_in(self, found):
        return {(workload, root) for workload, root in found.items()
                if root and workload[0] in self._namespaces and root not in ANSWERS.get(workload, ())}

    def expect_every_answer(self, roots):
        found = {workload: root for workload, root in roots.items() if workload[0] in self._namespaces}
        if wrong := self.wrong_in(found):
            pytest.fail(f"wrong roots: {wrong}")  # Unlike an assertion, this ends a wait.
        wanted = {workload for workload in ANSWERS if workload[0] in self._namespaces}
        assert set(found) == wanted, f"stalled and should not be, or the reverse: {set(found) ^ wanted}"
        lacking = [workload for workload, root in found.items() if root not in ANSWERS[workload]]
        assert not lacking, f"no root for {lacking}"
        return True

    def close(self):
        assert self._checker.is_alive()
        self._over.set()
        self._checker.join()
        assert self.podstall.stop() == 0, self.podstall.log()

    def _check_every_root(self):
        while not self._over.wait(0.5):
            self.wrong_roots |= self.wrong_in(roots_in_metrics(self.podstall.metrics()))


@pytest.fixture(scope="package")
def chains(needs_node):
    # Never a borrowed cluster, as the file names its namespaces and adds a webhook.
    with Cluster.up(node=True) as cluster:
        run = Chains(cluster)
        eventually(lambda: run.expect_every_answer(roots_in_metrics(run.podstall.metrics())),
                   "the controller to have every answer of roots.yaml", timeout=300, interval=2)
        yield run
        run.close()
        assert not run.wrong_roots
