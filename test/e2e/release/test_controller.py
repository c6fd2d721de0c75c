"""What `podstall run` writes and exports."""
import json

from harness import PODSTALL, annotations_of, events_of, eventually, staging
from harness.sizing import Webhook, init_cpu, migrating, pod, preview

from . import DATA
from .record import UNSCHEDULED, claimant

W = "namespace workload_kind workload"
R = "root_kind root_namespace root"
METRICS = {
    "gauge": {
        "podstall_stalled_pods": f"{W} stage holder cause container",
        "podstall_pod_stalled_since_timestamp_seconds": f"{W} pod node cause",
        "podstall_shared_stalled_workloads": "holder source",
        "podstall_workload_stall_source": f"{W} holder source",
        "podstall_workload_root": f"{W} {R} root_cause",
        "podstall_root_info": f"{R} root_cause message fix next",
        "podstall_history_writable": "",
        "podstall_workload_pods": W,
        "podstall_workload_ready_pods": W,
        "podstall_starting_pods": "namespace stage",
        "podstall_init_overhead_cpu_cores": W,
        "podstall_init_overhead_memory_bytes": W,
        "podstall_leader": "",
        "podstall_watched_pods": "",
        "podstall_last_contact_timestamp_seconds": "",
        "podstall_config_last_reload_successful": "",
        "podstall_input_queue_depth": "",
        "podstall_write_queue_depth": "",
        "podstall_evidence_bytes": "",
        "podstall_build_info": "version",
        "podstall_webhook_ready": "",
        "podstall_healing_decisions": "",
        "process_resident_memory_bytes": "",
        "process_open_fds": "",
        "process_start_time_seconds": ""},
    "counter": {
        "podstall_init_container_exits_total": f"{W} container exit_code",
        "podstall_api_errors_total": "verb resource code",
        "podstall_lists_total": "resource",
        "podstall_bad_objects_total": "resource",
        "podstall_writes_total": "kind result",
        "podstall_suppressed_events_total": "",
        "podstall_dropped_series_total": "family",
        "podstall_webhook_reviews_total": "result",
        "podstall_healing_actions_total": "result",
        "podstall_history_dropped_total": "",
        "process_cpu_seconds_total": ""},
    "histogram": {"podstall_stage_duration_seconds": "stage le", "podstall_startup_duration_seconds": "le"},
    "summary": {"podstall_init_container_duration_seconds": f"{W} container"}}
RESULTS = {"podstall_writes_total": "ok gone duplicate error",
           "podstall_webhook_reviews_total": "changed unchanged skipped not_ready dry_run error refused",
           "podstall_healing_actions_total": "decided replaced failed dropped"}


def test_the_flags_annotations_events_and_metrics_of_a_run(cluster, tmp_path):
    api, namespace, home = cluster.api, cluster.new_namespace(), cluster.new_namespace("home")

    def make(name, **annotations):
        return staging.make_pod(api, namespace, name, **migrating(), metadata={
            "labels": {"tier": "web"}, "annotations": {f"podstall.io/{k}": v for k, v in annotations.items()}})

    crashing, pulling = make("crashing"), make("pulling")
    for each in (make("ignored", ignore="true"), make("patient", **{"stall-after": "1h"})):
        staging.set_init_crash_loop(api, each)
    with Webhook(cluster, namespace, home, "-l", "tier=web", "--stall-after", "1s", "--healing-configmap", "record",
                 "--leader-elect", "--leader-elect-namespace", home, "--leader-elect-name", "lease",
                 "--log-format", "text", "--log-level", "debug", "--history", tmp_path / "h.db") as podstall:
        eventually(lambda: podstall.metrics().sum("podstall_leader"), "the Lease")
        assert api.get("Lease", home, "lease")["spec"]["holderIdentity"]
        assert podstall.get("/healthz")[0] == podstall.get("/readyz")[0] == 200

        podstall.register()
        for wish, cpu in (("true", "250m"), ("false", "2")):
            manifest = pod(migrating(), labels={"tier": "web"}, annotations={"podstall.io/right-size": wish})
            assert init_cpu(preview(cluster, namespace, manifest)) == cpu
        staging.set_init_crash_loop(api, make("lowered"))
        eventually(lambda: api.get("ConfigMap", home, "record")["data"])

        staging.set_init_crash_loop(api, crashing)
        staging.set_waiting(api, pulling, "ErrImagePull", "dial tcp 192.0.2.1:443: i/o timeout")
        api.set_status(api.create(claimant("db", labels={"tier": "web"}), namespace), UNSCHEDULED)
        causes = {"crashing": "ContainerCrashing", "lowered": "ContainerCrashing", "pulling": "RegistryUnreachable",
                  "db": "UnboundClaim"}
        eventually(lambda: podstall.stalled(namespace) == causes, "these stalls and no others")
        eventually(lambda: annotations_of(api.get("Pod", namespace, "crashing")).get("cause") == "ContainerCrashing")
        assert annotations_of(api.get("Pod", namespace, "crashing")).keys() >= {
            "stage", "holder", "cause", "container", "since", "message"}
        [event] = eventually(lambda: [each for each in events_of(api, namespace, "crashing", "PodStalled")
                                      if each["message"].startswith("ContainerCrashing")])
        assert (event["type"], event["source"]["component"]) == ("Warning", "podstall")
        eventually(lambda: podstall.metrics().find("podstall_workload_root"))
        metrics = podstall.metrics()

    for kind, families in METRICS.items():
        for name, labels in families.items():
            assert f"# TYPE {name} {kind}\n" in metrics.text
            samples = metrics.find(name + {"histogram": "_bucket", "summary": "_sum"}.get(kind, ""))
            assert any(sample.labels.keys() >= set(labels.split()) for sample in samples), (name, samples)
    for name, results in RESULTS.items():
        assert {sample.labels["result"] for sample in metrics.find(name)} >= set(results.split())


def test_a_dry_run_on_the_full_configuration(cluster):
    api, namespace = cluster.api, cluster.new_namespace()
    staging.set_init_crash_loop(api, staging.make_pod(api, namespace, "web", init=["migrate"]))
    with cluster.start(PODSTALL, "run", "--config", DATA / "config.yaml", "--listen", "127.0.0.1:0", "--dry-run",
                       "-n", namespace, "--stall-after", "1s") as process:
        eventually(lambda: "ContainerCrashing" in process.log(), "the stall to be logged")
        assert process.stop() == 0
    assert all(json.loads(line) for line in process.log().splitlines())
    assert not events_of(api, namespace)
