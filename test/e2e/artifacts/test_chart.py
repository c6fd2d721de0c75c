"""What the chart renders, without a cluster."""
import base64
import re
import shutil

import pytest
import yaml

from harness import PODSTALL, ROOT
from harness.monitoring import DASHBOARDS
from harness.shipping import CHART, VALUES, output_of, render

OPERATOR = ["--api-versions=monitoring.coreos.com/v1/ServiceMonitor",
            "--api-versions=monitoring.coreos.com/v1/PrometheusRule"]
NO_POLICY = "--kube-version=1.29.4"
OF_ROOTS = ("services", "endpointslices", "networkpolicies", "deployments")
OF_CLUSTER = ("nodes", "namespaces", "persistentvolumes", "storageclasses")


def of_kind(objects, kind):
    return [obj for obj in objects if obj["kind"] == kind]


def pod_template(objects):
    return of_kind(objects, "Deployment")[0]["spec"]["template"]


def config_of(objects):
    [text] = [obj["data"]["config.yaml"] for obj in objects if "config.yaml" in obj.get("data", {})]
    return text


def rights(objects):
    """(namespace, verb, resource) for all that the roles grant; "*" is the whole cluster."""
    return {(role["metadata"].get("namespace", "*"), verb, resource)
            for role in of_kind(objects, "Role") + of_kind(objects, "ClusterRole") for rule in role["rules"]
            for verb in rule["verbs"] for resource in rule["resources"]}


def reading(namespace, *resources):
    return {(namespace, verb, resource) for verb in ("list", "watch") for resource in resources}


def on_workloads(namespace):
    return (reading(namespace, "pods", "events", "replicasets", "statefulsets", "daemonsets", "jobs",
                    "persistentvolumeclaims", *OF_ROOTS)
            | {(namespace, "patch", "pods"), (namespace, "create", "events")})


LEASE = {("podstall", verb, "leases") for verb in ("get", "create", "update")}
DEFAULT_RIGHTS = on_workloads("*") | reading("*", *OF_CLUSTER) | LEASE


def test_generated_copies_match_their_sources():
    output_of(ROOT / "hack" / "generate", "--check")


def test_helm_lint_is_clean():
    output_of("helm", "lint", "--strict", CHART)


def test_the_default_rights_are_exactly_these():
    assert rights(render()) == DEFAULT_RIGHTS


@pytest.mark.parametrize("section, feature, dropped", [
    ("outputs", "annotations", {("*", "patch", "pods")}),
    ("outputs", "events", {("*", "create", "events")}),
    ("evidence", "events", reading("*", "events")),
    ("evidence", "nodes", reading("*", "nodes")),
    ("evidence", "namespaces", reading("*", "namespaces")),
    ("evidence", "owners", reading("*", "replicasets", "statefulsets", "daemonsets", "jobs")),
    ("evidence", "claims", reading("*", "persistentvolumeclaims", "persistentvolumes")),
    ("evidence", "persistentVolumes", reading("*", "persistentvolumes")),
    ("evidence", "roots", reading("*", *OF_ROOTS, "storageclasses")),
    ("evidence", "storageClasses", reading("*", "storageclasses")),
])
def test_a_right_goes_with_its_feature(section, feature, dropped):
    assert rights(render({"config": {section: {feature: False}}})) == DEFAULT_RIGHTS - dropped


def test_config_maps_are_read_only_on_request():
    assert rights(render({"config": {"evidence": {"configMaps": True}}})) == DEFAULT_RIGHTS | reading("*", "configmaps")


def test_logs_are_read_only_on_request_and_where_pods_are_watched():
    def log_rights(**config):
        return {right for right in rights(render({"config": config})) if "pods/log" in right}

    assert log_rights() == set()
    assert log_rights(evidence={"logs": True}) == {("*", "get", "pods/log")}
    assert log_rights(evidence={"logs": True}, namespaces={"watch": ["a", "b"]}) == {
        ("a", "get", "pods/log"), ("b", "get", "pods/log")}


def test_named_namespaces_get_roles_and_confinement_drops_the_rest():
    # A name that YAML would read as a number, and the release's own namespace.
    named = {"config": {"namespaces": {"watch": ["2024", "podstall"]}}}
    in_namespaces = on_workloads("2024") | on_workloads("podstall") | LEASE
    assert rights(render(named)) == in_namespaces | reading("*", *OF_CLUSTER)

    objects = render(named | {"confined": True, "admissionPolicy": {"enabled": False}})
    assert rights(objects) == {right for right in in_namespaces if right[1] != "patch"}
    assert all("namespace" in obj["metadata"] for obj in objects)
    names = [(obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]) for obj in objects]
    assert len(names) == len(set(names))
    assert yaml.safe_load(config_of(objects))["evidence"] == {
        "events": True, "owners": True, "claims": True, "roots": True, "configMaps": False, "logs": False,
        "nodes": False, "namespaces": False, "persistentVolumes": False, "storageClasses": False}


def test_the_admission_policies_come_where_they_are_served_and_needed():
    def policies(values, *options):
        return len(of_kind(render(values, *options), "ValidatingAdmissionPolicyBinding"))

    evicting = {"webhook": {"enabled": True}, "config": {"initRequests": {"replaceStuckPods": True}}}
    assert (policies({}), policies({}, "--kube-version=v1.30.0-eks-036c24b"), policies(evicting)) == (1, 1, 2)
    assert policies(evicting, NO_POLICY) == policies(evicting | {"admissionPolicy": {"enabled": False}}) == 0
    assert policies({"config": {"outputs": {"annotations": False}}}) == 0


def changes_to_pods(objects):
    """What the account may do to Pods, which must be what the program is told to do."""
    granted = {verb for _, verb, resource in rights(objects) if resource.startswith("pods")} - {"list", "watch"}
    config = yaml.safe_load(config_of(objects))
    assert ("patch" in granted, "create" in granted) == (
        config["outputs"]["annotations"], config["initRequests"]["replaceStuckPods"])
    return granted


@pytest.mark.parametrize("watch", [[], ["shop"]])
@pytest.mark.parametrize("without_policy", [NO_POLICY, "--set=admissionPolicy.enabled=false"])
def test_pods_may_be_patched_or_evicted_only_under_a_policy_or_on_request(watch, without_policy):
    values = {"webhook": {"enabled": True},
              "config": {"initRequests": {"replaceStuckPods": True}, "namespaces": {"watch": watch}}}
    assert changes_to_pods(render(values)) == {"patch", "create"}
    assert changes_to_pods(render(values, without_policy)) == set()
    assert changes_to_pods(render(values | {"rbac": {"allowUnconfined": True}}, without_policy)) == {"patch", "create"}


def test_an_account_with_rights_of_the_users_own_still_annotates():
    assert yaml.safe_load(config_of(render({"rbac": {"create": False}}, NO_POLICY)))["outputs"]["annotations"]


@pytest.mark.parametrize("folder, confined", [(".", True), ("base", False)])
def test_the_plain_manifests_grant_patch_only_with_the_policy(folder, confined):
    objects = list(yaml.safe_load_all(output_of("kubectl", "kustomize", ROOT / "deploy" / folder)))
    assert bool(of_kind(objects, "ValidatingAdmissionPolicyBinding")) == confined
    assert changes_to_pods(objects) == ({"patch"} if confined else set())
    assert rights(objects) | {("*", "patch", "pods")} == DEFAULT_RIGHTS


EVICTING = ",webhook.enabled=true,config.initRequests.replaceStuckPods=true"


@pytest.mark.parametrize("values, said", [
    ("auto" + EVICTING, []), ("false,config.outputs.annotations=false", []),
    ("false", ["writes no annotations", "rbac.allowUnconfined"]),
    ("false" + EVICTING, ["writes no annotations", "replaceStuckPods is off", "rbac.allowUnconfined"]),
    ("false,rbac.allowUnconfined=true" + EVICTING, ['"patch pods"', "evict any"])])
def test_notes_say_what_follows_from_having_no_policy(values, said):
    notes = output_of("helm", "install", "podstall", CHART, "--dry-run=client",
                      f"--set=admissionPolicy.enabled={values}").partition("NOTES:")[2]
    assert "podstall is watching all namespaces" in notes
    assert re.findall('writes no annotations|replaceStuckPods is off|rbac.allowUnconfined|"patch pods"|evict any',
                      notes) == said


def test_the_operator_gets_a_monitor_and_rules_and_others_get_annotations():
    def pod_annotations(objects):
        return {key: value for key, value in pod_template(objects)["metadata"]["annotations"].items()
                if key.startswith("prometheus.io/")}

    plain = render()
    assert pod_annotations(plain) == {"prometheus.io/scrape": "true", "prometheus.io/port": "8080"}
    assert not of_kind(plain, "ServiceMonitor") + of_kind(plain, "PrometheusRule")

    objects = render({"prometheusOperator": {"labels": {"release": "kps"}}}, *OPERATOR)
    assert pod_annotations(objects) == {}
    [monitor], [rule], [service] = (of_kind(objects, kind)
                                    for kind in ("ServiceMonitor", "PrometheusRule", "Service"))
    [endpoint] = monitor["spec"]["endpoints"]
    assert endpoint["honorLabels"] is True
    assert endpoint["port"] == service["spec"]["ports"][0]["name"]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["metadata"]["labels"]["release"] == rule["metadata"]["labels"]["release"] == "kps"
    assert rule["spec"] == yaml.safe_load((ROOT / "deploy" / "prometheus" / "rules.yaml").read_text())


def test_each_dashboard_is_a_config_map_that_links_to_the_docs_given():
    files = {name: text for obj in render({"docsUrl": "https://wiki.example/podstall/"})
             if obj["metadata"]["labels"].get("grafana_dashboard") == "1"
             for name, text in obj["data"].items()}
    assert set(files) == {f"podstall-{name}.json" for name in DASHBOARDS}
    assert "https://wiki.example/podstall/runbooks/" in files["podstall-stalls.json"]
    assert not any(VALUES["docsUrl"] in text for text in files.values())


def test_each_configuration_in_the_docs_passes_the_schema_and_then_the_program(tmp_path):
    examples = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs" / "configuration.md").read_text())
    assert examples
    # Helm reads numbers as floats, and must not write this one as 1e+06.
    for config in [{"metrics": {"maxSeriesPerFamily": 1000000}}, *map(yaml.safe_load, examples)]:
        (tmp_path / "config.yaml").write_text(config_of(render({"config": config})))
        output_of(PODSTALL, "run", "--check-config", "--config", tmp_path / "config.yaml")


def test_requests_are_raised_unless_a_value_says_otherwise():
    for values, raised in (({}, True), ({"config": {"initRequests": {"raise": False}}}, False)):
        assert yaml.safe_load(config_of(render(values)))["initRequests"]["raise"] is raised


@pytest.mark.parametrize("config, rolls", [
    ({"limits": {"stages": {"Init": "9m"}}, "namespaces": {"skip": ["ci-*"]}, "log": {"level": "debug"}}, False),
    ({"namespaces": {"watch": ["shop"]}}, True),
    ({"selector": "tier=web"}, True),
    ({"evidence": {"nodes": False}}, True),
    ({"evidence": {"logs": True}}, False),
    ({"log": {"format": "json"}}, True),
    ({"ownerLabels": ["team"]}, True),
])
def test_only_keys_that_are_read_at_start_replace_the_pods(config, rolls):
    assert (pod_template(render({"config": config})) != pod_template(render())) == rolls


def test_a_key_left_blank_is_as_good_as_an_empty_value():
    def blanks(values):
        return {key: blanks(value) if value else None for key, value in values.items()
                if isinstance(value, dict) or value in ("", [])}

    def without_config(objects):
        return [obj for obj in objects if "config.yaml" not in obj.get("data", {})]

    assert without_config(render(blanks(VALUES), *OPERATOR)) == without_config(render({}, *OPERATOR))


def test_any_release_name_gives_valid_service_names():
    text = output_of("helm", "template", "9-ops.watch", CHART, "--set=webhook.enabled=true")
    services = of_kind([obj for obj in yaml.safe_load_all(text) if obj], "Service")
    assert len(services) == 2
    assert all(re.fullmatch("[a-z][-a-z0-9]*", service["metadata"]["name"]) for service in services)


def test_the_schema_knows_every_cause():
    schema = yaml.safe_load((CHART / "values.schema.json").read_text())
    causes = re.findall(r"(?m)^## (?!Subcauses)(\w+)$", (ROOT / "docs" / "causes.md").read_text())
    assert schema["definitions"]["cause"]["enum"] == causes


def test_with_an_existing_secret_two_renders_are_the_same():
    pem = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    encoded = base64.b64encode(pem.encode()).decode()
    first, second = (render({"webhook": {"enabled": True, "existingSecret": "own", "caBundle": bundle}})
                     for bundle in (pem, encoded))
    assert first == second and not of_kind(first, "Secret")
    assert pod_template(first)["spec"]["volumes"][-1]["secret"] == {"secretName": "own"}
    assert of_kind(first, "MutatingWebhookConfiguration")[0]["webhooks"][0]["clientConfig"]["caBundle"] == encoded


def test_common_labels_are_on_every_object_and_in_no_selector():
    labels = {"example.com/cost-center": "42", "grafana_dashboard": "1"}
    objects = render({"commonLabels": labels, "webhook": {"enabled": True}, "networkPolicy": {"enabled": True}},
                     *OPERATOR)
    for obj in [*objects, pod_template(objects)]:
        assert obj["metadata"]["labels"].items() >= labels.items(), obj
    selector = of_kind(render(), "Deployment")[0]["spec"]["selector"]
    assert of_kind(objects, "Deployment")[0]["spec"]["selector"] == selector


def test_openshift_is_one_value_also_in_a_parent_chart(tmp_path):
    shutil.copytree(CHART, tmp_path / "charts" / "podstall")
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: parent, version: 1.0.0}")
    (tmp_path / "values.yaml").write_text("podstall: {openshift: true}")
    objects = [obj for obj in yaml.safe_load_all(output_of("helm", "template", "podstall", tmp_path)) if obj]
    assert pod_template(objects)["spec"]["securityContext"] == {
        "runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    assert of_kind(objects, "ServiceMonitor")[0]["spec"]["endpoints"][0]["honorLabels"] is False
    [rule] = of_kind(objects, "PrometheusRule")
    assert rule["metadata"]["labels"]["openshift.io/prometheus-rule-evaluation-scope"] == "leaf-prometheus"


def test_optional_objects_follow_their_values():
    default = {obj["kind"] for obj in render()}
    changed = {obj["kind"] for obj in render({"replicaCount": 1, "networkPolicy": {"enabled": True}})}
    assert default - changed == {"PodDisruptionBudget"}
    assert changed - default == {"NetworkPolicy"}


PAGE_SERVICE = {"enabled": True, "service": {"enabled": True}, "allowedHosts": ["podstall.example.com"]}


@pytest.mark.parametrize("ui, listen, token", [
    ({"enabled": True}, "127.0.0.1:8081", ["podstall-ui-token"]),
    ({"enabled": True, "auth": "none"}, "127.0.0.1:8081", []),
    ({"enabled": True, "tokenSecret": "123"}, "127.0.0.1:8081", ["123"]),
    (PAGE_SERVICE | {"tokenSecret": "123"}, ":8081", ["123"]),
    (PAGE_SERVICE | {"auth": "none", "allowedHosts": ["10.0.0.8", "fd00::8"]}, ":8081", []),
])
def test_the_page_is_on_loopback_unless_it_has_a_service(ui, listen, token, tmp_path):
    proxy = [{"podSelector": {"matchLabels": {"app": "proxy"}}}]
    objects = render({"ui": ui, "networkPolicy": {"enabled": True, "uiFrom": proxy}})
    (tmp_path / "config.yaml").write_text(config_of(objects))
    output_of(PODSTALL, "run", "--check-config", "--config", tmp_path / "config.yaml")
    config = yaml.safe_load(config_of(objects))["ui"]
    assert (config["listen"], "tokenFile" in config) == (listen, bool(token))
    volumes = pod_template(objects)["spec"]["volumes"]
    assert [volume["secret"]["secretName"] for volume in volumes if "secret" in volume] == token
    assert [secret["metadata"]["name"] for secret in of_kind(objects, "Secret")] == token * ("tokenSecret" not in ui)
    shared = "service" in ui
    assert [service["metadata"]["name"] for service in of_kind(objects, "Service")][1:] == ["podstall-ui"] * shared
    assert of_kind(objects, "NetworkPolicy")[0]["spec"]["ingress"][1:] == [
        {"ports": [{"port": 8081, "protocol": "TCP"}], "from": proxy}] * shared
    assert rights(objects) == DEFAULT_RIGHTS | {
        ("*", "list", "limitranges"), ("*", "get", "resourcequotas"), ("*", "list", "resourcequotas")}


def test_a_change_to_the_page_replaces_the_pods():
    values = [{}, {"enabled": True}, {"enabled": True, "allowedHosts": ["a.example.com"]}]
    assert len({pod_template(render({"ui": ui}))["metadata"]["annotations"]["checksum/read-at-start"]
                for ui in values}) == len(values)
    assert render({"ui": PAGE_SERVICE | {"enabled": False, "tokenSecret": "page"}}) == render()


@pytest.mark.parametrize("values, named", [
    ({"ui": PAGE_SERVICE}, "ui.tokenSecret, or ui.auth: none"),
    ({"ui": PAGE_SERVICE | {"auth": "none", "allowedHosts": []}}, "ui.allowedHosts"),
    ({"ui": PAGE_SERVICE | {"auth": "none"}, "networkPolicy": {"enabled": True}}, "networkPolicy.uiFrom"),
    ({"ui": {"enabled": True, "auth": "token"}}, "ui.tokenSecret"),
    ({"ui": {"enabled": True, "auth": "none", "tokenSecret": "page"}}, "remove one"),
    ({"ui": {"enabled": True, "port": 8080}}, "ui.port"),
    ({"ui": {"enabled": True, "port": 9443}, "webhook": {"enabled": True}}, "ui.port"),
    ({"ui": {"allowedHosts": ["https://podstall.example.com"]}}, "allowedHosts"),
    ({"ui": {"allowedHosts": ["podstall.example.com:443"]}}, "allowedHosts"),
    ({"replicas": 3}, "replicas"),
    ({"alerts": {"resolveAfter": None}}, "missing property 'resolveAfter'|resolveAfter is required"),
    ({"config": {"limts": {}}}, "limts"),
    ({"config": {"limits": {"stages": {"Initializing": "1m"}}}}, "Initializing"),
    ({"alerts": {"initCrashLoop": {"delay": "0s"}}}, "delay"),
    ({"alerts": {"selector": "namespace=prod"}}, "selector"),
    ({"alerts": {"labels": {"my-team": "x"}}}, "my-team"),
    ({"config": {"limits": {"causes": {"ImagePulSlow": "1m"}}}}, "ImagePulSlow"),
    ({"webhook": {"enabled": True, "port": 8080}}, "webhook.port"),
    ({"admissionPolicy": {"enabled": "yes"}}, "enabled"),
    ({"confined": True}, "config.namespaces.watch"),
    ({"commonLabels": {"app.kubernetes.io/name": "x"}}, "commonLabels"),
    ({"config": {"ownerLabels": ["my team"]}}, "ownerLabels"),
    ({"keepLabels": ["cluster"], "config": {"ownerLabels": ["cluster"]}}, "cluster is in keepLabels"),
    ({"admissionPolicy": {"toleratedLabels": ['a"] || true']}}, "toleratedLabels"),
    ({"webhook": {"enabled": True, "existingSecret": "own", "certManager": {"enabled": True}}}, "existingSecret"),
    ({"webhook": {"enabled": True, "caBundle": "AAAA"}}, "existingSecret"),
    ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
])
def test_bad_values_are_refused_by_name(values, named):
    with pytest.raises(AssertionError, match=f"(?s)Error: .*({named})"):
        render(values)


def test_an_owner_label_that_would_stop_the_program_fails_the_install():
    source = (ROOT / "lib/config/owner_labels.cpp").read_text()
    taken = re.findall(r'"(\w+)"', re.search(r"(?s)bool IsTakenLabel.*?;", source)[0])
    assert "severity" in taken
    for name in taken:
        with pytest.raises(AssertionError, match=f"already have the label {name};"):
            render({"config": {"ownerLabels": [name.replace("_", "-")]}})
