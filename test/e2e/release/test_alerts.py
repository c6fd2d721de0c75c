"""The alerts, with the labels that users route by."""
import yaml

from harness.shipping import output_of, rules_of


def workload(name):
    return f'namespace="shop", workload_kind="Deployment", workload="{name}"'


def stalled(name, stage):
    return f'podstall_stalled_pods{{{workload(name)}, stage="{stage}", holder="app-container", cause="OOMKilled"}}'


def own_root(name):
    return f'{workload(name)}, root_kind="Deployment", root_namespace="shop", root="{name}"'


SHARED = 'holder="registry", source="registry.example"'
REQUEST = 'verb="list", resource="nodes"'
# Two states of a cluster: the series of each, and the labels of the alerts that they fire.
CASES = [
    ({stalled("init", "InitError"): "1x40", stalled("down", "Crashing"): "1x40", stalled("slow", "Crashing"): "1x40",
      f"podstall_workload_ready_pods{{{workload('down')}}}": "0x40",
      f"podstall_shared_stalled_workloads{{{SHARED}}}": "3x40",
      f'podstall_api_errors_total{{{REQUEST}, code="403"}}': "0+1x40",
      "podstall_leader": "1x40", "podstall_last_contact_timestamp_seconds": "0x40",
      "podstall_config_last_reload_successful": "0x40"},
     {"PodstallInitCrashLoop": f'severity="critical", {own_root("init")}',
      "PodstallWorkloadDown": f'severity="warning", {own_root("down")}',
      "PodstallWorkloadStalled": f'severity="warning", {own_root("slow")}',
      "PodstallSharedCause": f'severity="warning", {SHARED}',
      "PodstallRequestsDenied": f'severity="warning", {REQUEST}',
      "PodstallOutOfContact": 'severity="warning"',
      "PodstallConfigRejected": 'severity="warning"'}),
    ({}, {"PodstallAbsent": 'severity="warning"'})]


def test_each_alert_fires_with_its_labels(tmp_path):
    (tmp_path / "rules.yaml").write_text(rules_of())
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({
        "rule_files": ["rules.yaml"], "evaluation_interval": "15s",
        "tests": [{"interval": "30s",
                   "input_series": [{"series": name, "values": values} for name, values in series.items()],
                   "promql_expr_test": [{"expr": f'count(ALERTS{{alertname="{name}", alertstate="firing", {labels}}})',
                                         "eval_time": "19m", "exp_samples": [{"labels": "{}", "value": 1}]}
                                        for name, labels in alerts.items()]} for series, alerts in CASES]}))
    output_of("promtool", "test", "rules", tmp_path / "test.yaml")


def test_each_alert_has_its_annotations():
    rules = {rule.get("alert"): rule for group in yaml.safe_load(rules_of())["groups"] for rule in group["rules"]}
    for _, alerts in CASES:
        for name in alerts:
            assert rules[name]["annotations"].keys() >= {"summary", "description", "runbook_url"}
