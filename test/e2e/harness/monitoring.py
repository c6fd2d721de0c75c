"""A real Prometheus and Alertmanager on the files of deploy/, and a receiver for what they send."""
import json
import re
import shutil
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Iterator, Optional
from urllib.parse import urlencode

import yaml

from .api import Object
from .cluster import ROOT, Cluster
from .shipping import VALUES, Release
from .waiting import eventually

DEPLOY = ROOT / "deploy"
DASHBOARDS: dict[str, Object] = {path.stem: json.loads(path.read_text())
                                 for path in sorted((DEPLOY / "dashboards").glob("*.json"))}


def queries_of(dashboard: Object) -> Iterator[tuple[str, Object]]:
    """Each panel's title with each of its targets."""
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            yield panel["title"], target


def expand(query: str, **variables: str) -> str:
    """Fills in variables as Grafana does. Those not given are at "All"."""
    variables = {"__rate_interval": "1m", "__range": "1h", "__interval": "15s", **variables}
    return re.sub(r"\$(\w+)", lambda found: variables.get(found[1], ".*"), query)


class Receiver:
    """Keeps the notifications that are posted to /NAME in `received[NAME]`."""

    def __init__(self, cluster: Cluster) -> None:
        received: dict[str, list[Object]] = defaultdict(list)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                received[self.path.strip("/")].append(json.loads(body))
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_: Any, **__: Any) -> None:
                pass

        self.received = received
        self._server = cluster.network.call(lambda: ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class Monitoring:
    """Scrapes a release, and evaluates the rules that it installed.

    `pace`, such as "2s", replaces the shipped scrape interval and Alertmanager's waits. `routes` is a
    file of deploy/alertmanager. The Receiver stands in for PagerDuty and Slack too.
    """

    def __init__(self, cluster: Cluster, release: Release, folder: Path, pace: Optional[str] = None,
                 routes: str = "alertmanager.yaml") -> None:
        self._cluster, self._release, self._folder, self._pace = cluster, release, folder, pace
        self._receiver = Receiver(cluster)
        self.pages = self._receiver.received["pager"]
        self.warnings = self._receiver.received["warnings"]
        self.pagerduty = self._receiver.received["pagerduty"]
        self.slack = self._receiver.received["slack"]
        self.discover()
        alertmanager_port = cluster.network.free_port()
        self._programs = [cluster.start(
            "prometheus-alertmanager", "--config.file", self._alertmanager_config(routes),
            "--storage.path", folder / "alertmanager", "--cluster.listen-address=",
            f"--web.listen-address=127.0.0.1:{alertmanager_port}")]
        eventually(lambda: cluster.network.get(alertmanager_port, "/-/ready")[0] == 200, "Alertmanager")
        self._port = cluster.network.free_port()
        self._programs.append(cluster.start(
            "prometheus", "--config.file", self._prometheus_config(alertmanager_port),
            "--storage.tsdb.path", folder / "prometheus", f"--web.listen-address=127.0.0.1:{self._port}"))
        eventually(lambda: self.query("podstall_leader == 1"), "Prometheus to scrape the leader")

    def __enter__(self) -> "Monitoring":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for program in self._programs:
            program.__exit__(failure)
        self._receiver.close()

    def discover(self) -> None:
        """Makes the present replicas the targets, labelled as the Prometheus Operator would."""
        targets = [{"targets": [f"{pod['status']['podIP']}:{VALUES['metrics']['port']}"],
                    "labels": {"namespace": self._release.namespace, "pod": pod["metadata"]["name"]}}
                   for pod in self._release.pods()]
        draft = self._folder / "targets.new"
        draft.write_text(json.dumps(targets))
        draft.replace(self._folder / "targets.json")

    def call(self, endpoint: str, parameters: dict[str, object]) -> Any:
        status, body = self._cluster.network.get(self._port, f"/api/v1/{endpoint}?{urlencode(parameters)}")
        assert status == 200, f"{parameters}: {body}"
        return json.loads(body)["data"]

    def query(self, query: str) -> list[Object]:
        return list(self.call("query", {"query": query})["result"])

    def _alertmanager_config(self, routes: str) -> Path:
        receiver = f"127.0.0.1:{self._receiver.port}"
        config = yaml.safe_load((DEPLOY / "alertmanager" / routes).read_text().replace("127.0.0.1:9095", receiver))
        config["global"] = {"pagerduty_url": f"http://{receiver}/pagerduty",
                            "slack_api_url": f"http://{receiver}/slack"}
        shutil.copy(DEPLOY / "alertmanager" / "podstall.tmpl", self._folder)
        if self._pace:
            # As at the defaults, a group is flushed between evaluations. During one, a page can have resolved
            # and the warning that it muted not yet.
            config["route"]["routes"][0] |= {"group_wait": self._pace + "500ms", "group_interval": self._pace}
        return self._write("alertmanager.yaml", yaml.safe_dump(config))

    def _prometheus_config(self, alertmanager_port: int) -> Path:
        rules = self._cluster.api.get("ConfigMap", self._release.namespace, "podstall-rules")
        self._write("rules.yaml", rules["data"]["podstall.rules.yaml"])
        config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yaml").read_text())
        [job] = config["scrape_configs"]
        # The test cluster has no DNS for Services.
        del job["dns_sd_configs"]
        job["file_sd_configs"] = [{"files": ["targets.json"], "refresh_interval": "2s"}]
        if self._pace:
            job["scrape_interval"] = self._pace
        config["alerting"] = {
            "alertmanagers": [{"static_configs": [{"targets": [f"127.0.0.1:{alertmanager_port}"]}]}]}
        return self._write("prometheus.yaml", yaml.safe_dump(config))

    def _write(self, name: str, text: str) -> Path:
        (self._folder / name).write_text(text)
        return self._folder / name
