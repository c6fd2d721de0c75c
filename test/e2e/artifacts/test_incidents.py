"""Whose incident a stall is, in one cluster or many: promtool on the rules that chart values give."""
import re

import pytest
import yaml

from harness.shipping import output_of, render, rules_of

TEAMS = {"config": {"ownerLabels": ["team"]}, "alerts": {"labels": {"team": "platform"}}}
FLEET = {"keepLabels": ["cluster"]}
ALWAYS = "1x40"
OF_STALLS = 'count_over_time(ALERTS{workload!=""}[1h])'


def labelled(labels):
    return "{" + ", ".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def of_workload(metric, name, **labels):
    namespace, workload = name.split("/")
    return metric + labelled({"namespace": namespace, "workload_kind": "Deployment", "workload": workload} | labels)


def crashing(name, **labels):
    return of_workload("podstall_stalled_pods", name, stage="InitError", holder="init-container",
                       cause="ContainerCrashing", **labels)


def pulling(name, cause="ImageNotFound", **labels):
    return of_workload("podstall_stalled_pods", name, stage="Init", holder="registry", cause=cause, **labels)


def root_labels(root):
    return dict(zip(("root_kind", "root_namespace", "root"), root.split("/")))


def held(name, root, **labels):
    return of_workload("podstall_workload_root", name, **root_labels(root), **labels)


def root_owner(root, team):
    return "podstall_root_owner" + labelled(root_labels(root) | {"team": team})


@pytest.fixture
def expect(tmp_path):
    def check(rules, series, by, alerts, query='count_over_time(ALERTS{alertstate="firing"}[1h])', texts=()):
        """`alerts` has the values of the labels `by`, for all that fires in 20 minutes. A step is 30 s."""
        (tmp_path / "rules.yaml").write_text(rules)
        series = series if isinstance(series, dict) else dict.fromkeys(series, ALWAYS)
        samples = [{"labels": labelled({key: value for key, value in zip(by.split(), alert.split()) if value != "-"}),
                    "value": 1} for alert in alerts]
        (tmp_path / "test.yaml").write_text(yaml.safe_dump({
            "rule_files": ["rules.yaml"], "evaluation_interval": "15s",
            "tests": [{"interval": "30s", "alert_rule_test": list(texts),
                       "input_series": [{"series": name, "values": values} for name, values in series.items()],
                       "promql_expr_test": [{"expr": f"group by ({', '.join(by.split())}) ({query})",
                                             "eval_time": "20m", "exp_samples": samples}]}]}))
        output_of("promtool", "test", "rules", tmp_path / "test.yaml")

    return check


@pytest.mark.parametrize("others, root, team", [
    pytest.param([], None, "front", id="no root"),
    pytest.param([pulling("data/db", team="data")], "Deployment/data/db", "data", id="a stalled root elsewhere"),
    pytest.param([pulling("data/db")], "Deployment/data/db", "platform", id="a stalled root without an owner"),
    pytest.param([root_owner("Service/shop/db", "data")], "Service/shop/db", "data", id="a root at home"),
    pytest.param([], "Service/shop/db", "front", id="a root at home without an owner"),
    pytest.param([root_owner("Service/data/db", "data")], "Service/data/db", "front", id="another team's Service"),
    pytest.param([pulling("data/db", "SchedulingGated", team="data"), root_owner("Deployment/data/db", "data")],
                 "Deployment/data/db", "front", id="a root that never alerts"),
    pytest.param([pulling("test/db", team="data")], "Deployment/test/db", "front", id="a root outside the selector"),
    pytest.param([], "StorageClass//fast", "front", id="a root of the cluster"),
])
def test_whose_incident_it_is(expect, others, root, team):
    rules = rules_of(TEAMS | {"alerts": TEAMS["alerts"] | {"selector": 'namespace!="test"'}})
    series = [crashing("shop/web", team="front"), *others, *([held("shop/web", root)] if root else [])]
    # The root's own alert, if it has one, is of the same incident.
    expect(rules, series, "root team incident_owner",
           [f"{(root or 'web').split('/')[-1]} {team} {'-' if team == 'platform' else team}"], OF_STALLS)


def test_an_alert_keeps_its_owner_and_those_without_one_get_the_fallback(expect):
    series = {crashing("shop/web", team="front"): "1x10 stale", crashing("shop/web", team="back"): "_x9 1x30",
              crashing("shop/cart"): "1x10 stale", crashing("shop/cart", team="back"): "_x11 1x30"}
    expect(rules_of(TEAMS), series, "alertname workload team incident_owner",
           ["PodstallInitCrashLoop web front front", "PodstallInitCrashLoop cart platform -",
            "PodstallAbsent - platform -"])


def test_any_key_can_name_an_owner(expect):
    rules = rules_of({"config": {"ownerLabels": ["example.com/team", "tier"]}})
    expect(rules, [crashing("shop/web", example_com_team="front", tier="1")], "example_com_team tier incident_owner",
           ["front 1 front,1"], OF_STALLS)


@pytest.mark.parametrize("shares, warned", [
    ({"a": 3}, []),
    ({"a": 3, "b": 1}, ["b"]),
    ({"a": 2, "b": 1}, ["a", "b"]),
    ({"a": 9, "b": 2}, ["b"]),
    ({"a": 2, "b": 2}, ["a", "b"]),
    ({"a": 3, "b": 3}, []),
    ({"a": 1, "b": 1, "c": 1}, []),
], ids=str)
def test_one_namespace_alone_does_not_hold_back_the_warning_of_another(expect, shares, warned):
    source = {"holder": "registry", "source": "quay.io"}
    series = {"podstall_shared_stalled_workloads" + labelled(source): f"{sum(shares.values())}x40",
              "podstall_leader": ALWAYS}
    for name in (f"{namespace}/w{number}" for namespace, count in shares.items() for number in range(count)):
        series[pulling(name, "RegistryUnreachable")] = ALWAYS
        series[of_workload("podstall_workload_stall_source", name, **source)] = ALWAYS
    expect(rules_of(), series, "alertname namespace",
           ["PodstallSharedCause -", *(f"PodstallWorkloadStalled {namespace}" for namespace in warned)])


def test_two_clusters_with_the_same_names_have_their_own_roots_owners_and_text(expect):
    info = "podstall_root_info" + labelled(
        root_labels("Deployment/shop/db") | {"cluster": "eu", "message": "No image."})
    series = [crashing("shop/web", cluster="eu", team="front"), crashing("shop/web", cluster="us", team="front"),
              held("shop/web", "Deployment/shop/db", cluster="eu"), info,
              pulling("shop/db", cluster="eu", team="data"), pulling("shop/db", cluster="us", team="us-data")]

    def page(cluster, team, root, root_summary, description):
        return {"exp_labels": {"cluster": cluster, "severity": "critical", "namespace": "shop", "workload": "web",
                               "workload_kind": "Deployment", "team": team, "incident_owner": team,
                               **root_labels(f"Deployment/shop/{root}")},
                "exp_annotations": {
                    "runbook_url": "https://example.com/runbooks/PodstallInitCrashLoop.md",
                    "summary": "An init container of Deployment shop/web keeps failing", "root_summary": root_summary,
                    "description": f"{description} in InitError: holder init-container, cause ContainerCrashing.\n"
                                   "Next: kubectl podstall explain -n shop deployment/web"}}

    texts = [{"eval_time": "1m", "alertname": "PodstallInitCrashLoop", "exp_alerts": [
        page("eu", "data", "db", "Deployment shop/db: No image.",
             "Root: Deployment shop/db: No image.\nIt holds 1 workload: shop/web.\n1 Pod of web"),
        page("us", "front", "web", "Deployment shop/web", "1 Pod")]}]
    expect(rules_of(TEAMS | FLEET | {"docsUrl": "https://example.com"}), series, "cluster workload root team",
           ["eu web db data", "eu db db data", "us web web front", "us db db us-data"], OF_STALLS, texts)


def test_each_cluster_recovers_and_is_missed_by_itself(expect):
    series = {crashing("shop/web", cluster="lost"): "1x5 stale", 'podstall_leader{cluster="lost"}': "1x5 stale",
              crashing("shop/web", cluster="well"): "1x5 stale", 'podstall_leader{cluster="well"}': ALWAYS,
              'podstall_config_last_reload_successful{cluster="well"}': "0x40",
              'podstall_leader{cluster="cut"}': "0x40",
              'podstall_last_contact_timestamp_seconds{cluster="cut"}': "0x40",
              'podstall_last_contact_timestamp_seconds{cluster="well"}': "0+30x40"}
    expect(rules_of(FLEET), series, "alertname cluster",
           ["PodstallInitCrashLoop lost", "PodstallAbsent lost", "PodstallConfigRejected well",
            "PodstallOutOfContact cut"], 'ALERTS{alertstate="firing"}')
    expect(rules_of(FLEET), {}, "alertname cluster", ["PodstallAbsent -"])


@pytest.mark.parametrize("enforced", [False, True])
def test_on_openshift_namespaces_are_told_apart_by_the_exported_label(expect, enforced):
    values = TEAMS | {"openshift": True, "alerts": {"selector": 'namespace!="test"'}}
    [rules] = (obj["spec"] for obj in render(values) if obj["kind"] == "PrometheusRule")
    if enforced:
        # As its Operator does. The matcher that it also adds then holds for every series.
        for rule in (rule for group in rules["groups"] for rule in group["rules"]):
            rule["labels"] = rule.get("labels", {}) | {"namespace": "podstall"}
    series = [re.sub(r"\{namespace=", '{namespace="podstall", exported_namespace=', each) for each in (
        crashing("shop/web"), held("shop/web", "Service/shop/db"), crashing("post/web", team="post"),
        crashing("test/web"))]
    shop, post = ("podstall", "podstall") if enforced else ("shop", "post")
    expect(yaml.safe_dump(rules), [*series, root_owner("Service/shop/db", "data")],
           "namespace exported_namespace root_namespace root team",
           [f"{shop} shop shop db data", f"{post} post post web post"], OF_STALLS)
