"""The page for an init container whose database rejects its password."""
import subprocess

import pytest
import yaml

from harness import ROOT, eventually
from harness.monitoring import Monitoring
from harness.shipping import Release

from .workloads import deployment

REJECTED = ('psql: error: connection to server at "db" (10.96.0.9), port 5432 failed: '
            'FATAL:  password authentication failed for user "shopkeeper"')


def saved_answer(cluster, namespace, spec):
    cluster.api.create({"kind": "ConfigMap", "metadata": {"name": "db"}, "data": {"answer": REJECTED + "\n"}},
                       namespace)
    spec["volumes"] = [{"name": "db", "configMap": {"name": "db"}}]
    spec["initContainers"][0] |= {"command": ["sh", "-c", "cat /db/answer; exit 2"],
                                  "volumeMounts": [{"name": "db", "mountPath": "/db"}]}


def real_database(cluster, namespace, spec):
    subprocess.run([ROOT / "hack" / "real-image", cluster.folder], check=True)
    for it in yaml.safe_load_all((ROOT / "test" / "data" / "crashes.yaml").read_text()):
        if it and it["metadata"] == {"name": "db", "namespace": "pg-password"}:
            cluster.api.create(it | {"metadata": {"name": "db"}}, namespace)
    eventually(lambda: cluster.api.get("StatefulSet", namespace, "db")["status"].get("readyReplicas"),
               "the database to be Ready", timeout=120)
    spec["initContainers"][0] |= {"image": "lab/debian:12",
                                  "command": ["psql", "-h", "db", "-U", "shopkeeper", "-c", "select 1"]}


@pytest.mark.parametrize("rejects", [saved_answer, pytest.param(real_database, marks=pytest.mark.full)])
def test_the_page_says_why_and_names_the_secret(cluster, tmp_path, rejects):
    api, namespace = cluster.api, cluster.new_namespace("shop")
    api.create({"kind": "Secret", "metadata": {"name": "db-login"}, "stringData": {"password": "outdated"}}, namespace)
    web = deployment("web", "", replicas=2)
    spec = web["spec"]["template"]["spec"]
    spec["initContainers"][0]["env"] = [
        {"name": "PGPASSWORD", "valueFrom": {"secretKeyRef": {"name": "db-login", "key": "password"}}}]
    rejects(cluster, namespace, spec)
    values = {"config": {"evidence": {"logs": True}, "limits": {"stages": {"InitError": "5s"}}},
              "alerts": {"evaluationInterval": "1s", "initCrashLoop": {"delay": "4s"},
                         "selector": f'namespace="{namespace}"'}}
    with Release(cluster, values) as release, Monitoring(cluster, release, tmp_path, "2s") as monitoring:
        api.create(web, namespace)
        [page] = eventually(lambda: monitoring.pages, "the page", timeout=180)
    api.delete(api.get("Namespace", "", namespace))

    [alert] = page["alerts"]
    assert alert["labels"]["alertname"] == "PodstallInitCrashLoop"
    assert "password" in alert["annotations"]["root_summary"]
    assert "Secret db-login" in alert["annotations"]["root_summary"]
    assert "Subcause: CredentialsRejected" in alert["annotations"]["description"]
    assert "shopkeeper" not in str(page) and "outdated" not in str(page)
