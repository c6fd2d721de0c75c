"""The alert rules and the Alertmanager example, by promtool and amtool."""
import json
import os
import re

import pytest
import yaml

from harness import ROOT, Process, eventually
from harness.monitoring import DEPLOY
from harness.network import Network
from harness.shipping import VALUES, output_of, rules_of

ALERTMANAGER = DEPLOY / "alertmanager" / "alertmanager.yaml"
TEAMS = ALERTMANAGER.with_name("teams.yaml")
RULE_TESTS = sorted((ROOT / "test" / "alerts").glob("*.yaml"))
RULES = (DEPLOY / "prometheus" / "rules.yaml").read_text()
ALERTS = {rule["alert"]: rule for group in yaml.safe_load(RULES)["groups"] for rule in group["rules"]
          if "alert" in rule}

WEB = 'namespace="shop", workload_kind="Deployment", workload="web"'
CRASH_LOOP = f'podstall_stalled_pods{{{WEB}, stage="InitError", cause="ContainerCrashing"}}'
NO_PULL = f'podstall_stalled_pods{{{WEB}, stage="Init", holder="registry", cause="RegistryUnreachable"}}'
NONE_READY = {f"podstall_workload_ready_pods{{{WEB}}}": "0x1200", "podstall_leader": "1x1200"}


def seconds(duration):
    parts = re.findall(r"(\d+)([hms])", duration)
    return sum(int(number) * {"h": 3600, "m": 60, "s": 1}[unit] for number, unit in parts)


def expect_firing(folder, rules, series, at, severities):
    """`series` have a value a second. `severities` has one for each alert that fires at second `at`."""
    (folder / "rules.yaml").write_text(rules)
    (folder / "test.yaml").write_text(yaml.safe_dump({
        "rule_files": ["rules.yaml"],
        "evaluation_interval": VALUES["alerts"]["evaluationInterval"],
        "tests": [{
            "interval": "1s",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [{
                "expr": 'group by (alertname, severity) (ALERTS{alertstate="firing"})', "eval_time": f"{at}s",
                "exp_samples": [{"labels": f'{{alertname="{name}", severity="{severity}"}}', "value": 1}
                                for name, severity in severities.items()]}]}]}))
    output_of("promtool", "test", "rules", folder / "test.yaml")


def test_the_rules_pass_their_promtool_tests():
    output_of("promtool", "check", "config", "--lint-fatal", DEPLOY / "prometheus" / "prometheus.yaml")
    output_of("promtool", "test", "rules", *RULE_TESTS)


def test_every_alert_is_tested_firing_and_silent():
    tested = {(case["alertname"], bool(case["exp_alerts"])) for path in RULE_TESTS
              for test in yaml.safe_load(path.read_text())["tests"]
              for case in test.get("alert_rule_test", [])}
    assert tested == {(name, fires) for name in ALERTS for fires in (True, False)}


@pytest.mark.parametrize("name", ALERTS)
def test_every_alert_has_a_runbook(name):
    page = ALERTS[name]["annotations"]["runbook_url"].removeprefix(VALUES["docsUrl"] + "/")
    headings = re.findall(r"(?m)^##? (.*)", re.sub(r"(?s)```.*?```", "", (ROOT / "docs" / page).read_text()))
    assert headings == [name, "Meaning", "Impact", "Diagnosis", "Mitigation"]
    assert f"]({page})" in (ROOT / "docs" / "alerts.md").read_text()


@pytest.mark.parametrize("scrape, group_wait", [
    pytest.param(VALUES["prometheusOperator"]["scrapeInterval"],
                 yaml.safe_load(ALERTMANAGER.read_text())["route"]["routes"][0]["group_wait"], id="shipped"),
    pytest.param("1m", "30s", id="the defaults of Prometheus and Alertmanager"),
])
def test_the_page_is_delivered_within_4_minutes_of_the_first_failure(tmp_path, scrape, group_wait):
    # The worst case. podstall reports after a minute, just too late for a scrape, and the next
    # scrape is just too late for an evaluation.
    unseen = 60 + seconds(scrape) + 1
    assert unseen % seconds(VALUES["alerts"]["evaluationInterval"]) == 1
    expect_firing(tmp_path, RULES, {CRASH_LOOP: f"_x{unseen} 3x300", **NONE_READY},
                  at=240 - seconds(group_wait), severities={"PodstallInitCrashLoop": "critical"})


@pytest.mark.parametrize("alerts, at, severities", [
    ({"initCrashLoop": {"delay": "150s"}}, 145, {}),
    ({"initCrashLoop": {"delay": "5m", "severity": "page"}, "workloadDown": {"severity": "page"},
      "workloadStalled": {"delay": "6m"}}, 300, {"PodstallInitCrashLoop": "page"}),
    # Neither a lesser alert nor one that is off may swallow the page.
    ({"initCrashLoop": {"severity": "warning"}, "workloadDown": {"severity": "critical"}}, 600,
     {"PodstallInitCrashLoop": "warning", "PodstallWorkloadDown": "critical"}),
    ({"initCrashLoop": {"enabled": False}}, 600, {"PodstallWorkloadDown": "warning"}),
    ({name: {"enabled": False} for name, value in VALUES["alerts"].items()
      if isinstance(value, dict) and "delay" in value and name != "workloadStalled"}, 600,
     {"PodstallWorkloadStalled": "warning"}),
    ({"selector": 'namespace=~"prod-.*"'}, 600, {}),
])
def test_severities_and_delays_are_values(tmp_path, alerts, at, severities):
    expect_firing(tmp_path, rules_of({"alerts": alerts}), {CRASH_LOOP: "3x1200", **NONE_READY}, at,
                  severities)


@pytest.mark.parametrize("first, then, alert", [
    (CRASH_LOOP, NO_PULL, "PodstallInitCrashLoop"), (NO_PULL, CRASH_LOOP, "PodstallWorkloadDown")])
def test_where_both_page_a_stall_that_moves_keeps_its_first_alert(tmp_path, first, then, alert):
    rules = rules_of({"alerts": {"workloadDown": {"severity": "critical"}}})
    series = {first: "3x300 stale", then: "_x400 3x800", **NONE_READY}
    for at in (300, 480, 1200):
        expect_firing(tmp_path, rules, series, at, {alert: "critical"})


@pytest.mark.parametrize("shared, down, severities", [
    ("warning", "warning", {"PodstallSharedCause": "warning"}),
    ("warning", "critical", {"PodstallSharedCause": "warning", "PodstallWorkloadDown": "critical"}),
    ("critical", "critical", {"PodstallSharedCause": "critical"}),
    ("critical", "warning", {"PodstallSharedCause": "critical"}),
])
def test_a_shared_cause_stands_for_pages_only_if_it_pages_itself(tmp_path, shared, down, severities):
    source = 'holder="registry", source="quay.io"'
    series = {NO_PULL: "3x1200", f"podstall_shared_stalled_workloads{{{source}}}": "5x1200",
              f"podstall_workload_stall_source{{{WEB}, {source}}}": "1x1200", **NONE_READY}
    rules = rules_of({"alerts": {"sharedCause": {"severity": shared}, "workloadDown": {"severity": down}}})
    expect_firing(tmp_path, rules, series, 600, severities)


def test_the_alertmanager_example_pages_for_critical_alerts_only():
    output_of("amtool", "check-config", ALERTMANAGER)
    for name, rule in ALERTS.items():
        severity = rule["labels"]["severity"]
        receiver = output_of("amtool", "config", "routes", "test", f"--config.file={ALERTMANAGER}",
                             f"alertname={name}", f"severity={severity}")
        assert receiver.strip() == ("pager" if severity == "critical" else "warnings")


def test_the_example_for_teams_routes_by_owner_and_groups_as_the_plain_one():
    output_of("amtool", "check-config", TEAMS)
    for team, owner in (("payments", "payments"), ("search", "search"), ("unlisted", "platform"), ("", "platform")):
        for severity, channel in (("critical", "pager"), ("warning", "chat")):
            receiver = output_of("amtool", "config", "routes", "test", f"--config.file={TEAMS}",
                                 "alertname=PodstallWorkloadDown", f"severity={severity}", f'team="{team}"')
            assert receiver.strip() == f"{owner}-{channel}"
    plain, teams = (yaml.safe_load(path.read_text()) for path in (ALERTMANAGER, TEAMS))
    assert plain["inhibit_rules"] == teams["inhibit_rules"]
    assert plain["route"]["routes"][0] | {"routes": []} == teams["route"]["routes"][0] | {"routes": []}


@pytest.mark.parametrize("template, status, text", [
    ("slack.title", "firing", "[eu] Pod shop/&lt;!here&gt;: No image."),
    ("slack.title", "resolved", "Resolved: [eu] Pod shop/&lt;!here&gt;: No image."),
    ("slack.text", "firing", "a -&gt; b\n" + "\n- S &amp; T" * 10 + "\n- and more"),
    ("pagerduty.description", "firing", "[eu] Pod shop/<!here>: No image."),
    ("pagerduty.firing", "firing", "a -> b\n" + "\n- S & T" * 10 + "\n- and more"),
    ("pagerduty.firing", "resolved", ""),
])
def test_notifications_say_the_root_once_and_keep_text_as_text(tmp_path, template, status, text):
    alert = {"status": status, "annotations": {"root_summary": "Pod shop/<!here>: No image.", "summary": "S & T",
                                               "description": "a -> b"}}
    (tmp_path / "data.json").write_text(json.dumps({"status": status, "commonLabels": {"cluster": "eu"},
                                                    "alerts": [alert] * 12}))
    assert output_of("amtool", "template", "render", f"--template.glob={ALERTMANAGER.parent}/*.tmpl",
                     f"--template.data={tmp_path / 'data.json'}",
                     f'--template.text={{{{ template "podstall.{template}" . }}}}') == text


def test_the_alertmanager_example_mutes_only_the_warnings_of_an_incident_that_pages(tmp_path):
    network = Network(None)
    port = network.free_port()
    # Nothing is sent: the receivers lose their webhooks.
    config = yaml.safe_load(ALERTMANAGER.read_text())
    config["receivers"] = [{"name": receiver["name"]} for receiver in config["receivers"]]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    command = ["prometheus-alertmanager", "--config.file", tmp_path / "config.yaml", "--storage.path", tmp_path,
               "--cluster.listen-address=", f"--web.listen-address=127.0.0.1:{port}"]

    def muted():
        alerts = json.loads(network.get(port, "/api/v2/alerts")[1])
        return sorted(alert["labels"].get("workload") for alert in alerts if alert["status"]["inhibitedBy"])

    with Process(command, tmp_path / "log", os.environ):
        eventually(lambda: network.get(port, "/-/ready")[0] == 200, "Alertmanager")
        warning = "PodstallWorkloadStalled severity=warning namespace=shop"
        for labels in ("PodstallSharedCause severity=critical holder=node source=node-7",
                       "PodstallAbsent severity=warning",
                       f"{warning} workload=cart root=cart",
                       f"{warning} workload=web root=web",
                       f"{warning} workload=web root=db cluster=other",
                       f"{warning} workload=mail root=db",
                       f"{warning} workload=theirs root=db incident_owner=other",
                       "PodstallInitCrashLoop severity=critical namespace=shop workload=web root=db"):
            output_of("amtool", f"--alertmanager.url=http://127.0.0.1:{port}", "alert", "add", *labels.split())
        assert eventually(muted) == ["mail", "web"]
