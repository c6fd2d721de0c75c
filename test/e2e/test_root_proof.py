"""Roots need proof: small changes to the saved cases, each of which must keep, lose or move the root."""
import copy
import json
import re

import pytest

from harness import ROOT
from test_explain_files import AT, explain, items

OLD, RECENT, LATER = "2025-12-22T01:00:00Z", "2026-01-01T00:30:00Z", "2026-01-01T00:45:00Z"
SUSPECTED = "only suspected"
POLICY = "NetworkPolicy/egress"
NAME = "kubernetes.io/metadata.name"
SYSTEM = {"matchLabels": {NAME: "kube-system"}}
UDP = [{"port": 53, "protocol": "UDP"}]
OWN_NAMESPACE = {"to": [{"podSelector": {}}]}


def until(*addresses):
    return "; ".join(f"until nc -z {address}; do sleep 2; done" for address in addresses)


class Case:
    def __init__(self, name):
        self.objects = json.loads((ROOT / "test" / "data" / "cases" / "roots" / f"{name}.json").read_text())["items"]

    def get(self, kind, name):
        return next(obj for obj in self.objects if (obj["kind"], obj["metadata"]["name"]) == (kind, name))

    def drop(self, kind, name):
        self.objects.remove(self.get(kind, name))
        return self

    def add(self, api_version, kind, name, namespace="demo", **fields):
        meta = {"name": name, "creationTimestamp": OLD, **({"namespace": namespace} if namespace else {})}
        self.objects.append({"apiVersion": api_version, "kind": kind, "metadata": meta, **fields})
        return self.objects[-1]

    def run(self, script, **container):
        """What the init container of `web` runs."""
        self.get("Pod", "web")["spec"]["initContainers"][0].update(command=["sh", "-c", script], **container)
        return self

    def agent(self, name):
        self.add("apps/v1", "DaemonSet", name, "kube-system", spec={"template": {"spec": {"hostNetwork": True}}},
                 status={"desiredNumberScheduled": 1, "currentNumberScheduled": 1, "numberReady": 1})
        return self

    def ready_pod(self, name, script, since=RECENT, **container):
        pod = copy.deepcopy(Case("dns-allowed-by-admin-policy").get("Pod", "worker"))
        pod["metadata"].update(name=name, uid=name, labels={"app": name}, creationTimestamp=since)
        pod["spec"]["initContainers"][0].update(command=["sh", "-c", script], **container)
        for condition in pod["status"]["conditions"]:
            condition["lastTransitionTime"] = since
        self.objects.append(pod)
        return pod

    def egress(self, *rules):
        self.get("NetworkPolicy", "egress")["spec"]["egress"] = list(rules)
        return self

    def text(self):
        return json.dumps({"apiVersion": "v1", "kind": "List", "items": self.objects})

    def item(self, name="web"):
        return next(item for item in items("-A", "-f", "-", "--at", AT, stdin=self.text()) if item["name"] == name)

    def root(self, name="web"):
        item = self.item(name)
        if item["root"]:
            assert not item["suspicion"]
            return f"{item['root']['kind']}/{item['root']['name']}"
        return SUSPECTED if item["suspicion"] else None


@pytest.fixture
def walled():
    """`web` calls the healthy `db`, and its policy has forgotten the DNS."""
    return Case("dns-rule-tcp-only").egress(OWN_NAMESPACE)


@pytest.fixture
def plain():
    """`db` is a Pod without its image, behind its Service."""
    return Case("short-name-in-node-search-domain")


@pytest.mark.parametrize("rule, says", [
    ({"ports": UDP}, None),
    ({"ports": [{"protocol": "UDP"}]}, None),
    ({"ports": [{"port": "dns", "protocol": "UDP"}]}, None),
    ({"to": [{"namespaceSelector": {}}]}, None),
    ({"to": [{"ipBlock": {"cidr": "169.254.20.10/32"}}], "ports": UDP}, None),
    ({"to": [{"namespaceSelector": SYSTEM, "podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}}]}, None),
    ({"ports": [{"port": 53}]}, "lacks UDP"),
    ({"ports": [{"port": 5353, "protocol": "UDP"}]}, "DNS,"),
    ({"to": [{"ipBlock": {"cidr": "0.0.0.0/0"}}], "ports": [{"port": 443}]}, "DNS,"),
    ({"to": [{"namespaceSelector": {"matchLabels": {"name": "kube-system"}}}], "ports": UDP}, "selects other"),
    ({"to": [{"namespaceSelector": SYSTEM, "podSelector": {"matchLabels": {"k8s-app": "coredns"}}}], "ports": UDP},
     "selects other"),
    ({"to": [{"podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}}], "ports": UDP}, "selects other"),
])
def test_a_rule_for_dns(walled, rule, says):
    root = walled.egress(OWN_NAMESPACE, rule).item()["root"]
    assert says in root["message"] if says else root is None


def test_a_rule_for_dns_is_judged_without_its_service(walled):
    walled.drop("Service", "kube-dns")
    to = [{"namespaceSelector": {"matchLabels": {"name": "kube-system"}}}]
    assert walled.egress(OWN_NAMESPACE, {"to": to, "ports": UDP}).root() == POLICY
    assert walled.egress(OWN_NAMESPACE, {"to": [{"namespaceSelector": SYSTEM}], "ports": UDP}).root() is None


def test_a_rule_for_dns_needs_the_port_of_its_pods(walled):
    walled.get("EndpointSlice", "kube-dns-x1")["ports"][0]["port"] = 5353
    assert "port 5353" in walled.egress(OWN_NAMESPACE, {"ports": UDP}).item()["fix"]


def test_a_resolver_that_is_told_to_use_tcp_needs_no_udp():
    case = Case("dns-rule-tcp-only")
    case.get("Pod", "web")["spec"]["dnsConfig"] = {"options": [{"name": "use-vc"}]}
    assert case.root() is None


def test_a_dns_cache_on_the_node_leaves_a_suspicion(walled):
    assert walled.agent("node-local-dns").root() == SUSPECTED
    for target in ([], ["pod/web"]):
        text = explain(*target, "-n", "demo", "-f", "-", "--at", AT, stdin=walled.text()).stdout
        assert "Suspected, but not proven: NetworkPolicy egress keeps" in text


@pytest.mark.parametrize("spec", [{"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"},
                                  {"dnsPolicy": "Default"}, {"hostAliases": [{"hostnames": ["db"]}]}])
def test_a_pod_that_is_exempt_or_asks_no_cluster_dns(walled, spec):
    walled.get("Pod", "web")["spec"].update(spec)
    assert walled.root() is None


def test_a_rule_for_another_protocol_does_not_let_a_call_through(walled):
    assert walled.egress({"ports": [*UDP, {"port": 5432, "protocol": "UDP"}]}).root() == POLICY
    assert walled.egress({"ports": [*UDP, {"port": 5432}]}).root() is None


def test_a_server_off_the_hosts_network_is_shut_in():
    case = Case("policy-and-host-network-server")
    del case.get("DaemonSet", "agent")["spec"]["template"]["spec"]["hostNetwork"]
    del case.get("Pod", "agent-k2x9d")["spec"]["hostNetwork"]
    assert case.root() == "NetworkPolicy/default-deny"


def admin(action="Allow", port=53, subject=None):
    ports = [{"portNumber": {"protocol": "UDP", "port": port}}]
    return {"subject": subject or {"namespaces": {}},
            "egress": [{"action": action, "to": [{"namespaces": SYSTEM}], "ports": ports}]}


def cilium(app="web", **rule):
    rule = rule or {"toEndpoints": [{"matchLabels": {"k8s:io.kubernetes.pod.namespace": "kube-system"}}],
                    "toPorts": [{"ports": [{"port": "53", "protocol": "ANY"}]}]}
    return {"endpointSelector": {"matchLabels": {"app": app}}, "egress": [rule]}


def calico(selector="all()", action="Allow", port=53):
    return {"selector": selector, "egress": [{"action": action, "protocol": "UDP", "destination": {"ports": [port]}}]}


def antrea(tier):
    return {"tier": tier, "appliedTo": [{"namespaceSelector": {}}], "egress": [{"action": "Allow", "ports": UDP}]}


ADMIN = "policy.networking.k8s.io/v1alpha1"


@pytest.mark.parametrize("api_version, kind, namespace, spec, allows", [
    (ADMIN, "AdminNetworkPolicy", None, admin(), True),
    (ADMIN, "AdminNetworkPolicy", None, admin("Pass"), False),
    (ADMIN, "AdminNetworkPolicy", None, admin(port=123), False),
    (ADMIN, "AdminNetworkPolicy", None, admin(subject={"namespaces": SYSTEM}), False),
    (ADMIN, "BaselineAdminNetworkPolicy", None, admin(), False),
    ("policy.networking.k8s.io/v1alpha2", "ClusterNetworkPolicy", None, admin("Accept"), True),
    ("cilium.io/v2", "CiliumNetworkPolicy", "demo", cilium(), True),
    ("cilium.io/v2", "CiliumNetworkPolicy", "other", cilium(), False),
    ("cilium.io/v2", "CiliumNetworkPolicy", "demo", cilium("api"), False),
    ("cilium.io/v2", "CiliumNetworkPolicy", "demo", cilium(toEntities=["world"]), False),
    ("cilium.io/v2", "CiliumClusterwideNetworkPolicy", None, cilium(toEntities=["cluster"]), True),
    ("projectcalico.org/v3", "GlobalNetworkPolicy", None, calico(), True),
    ("projectcalico.org/v3", "GlobalNetworkPolicy", None, calico(action="Deny"), False),
    ("projectcalico.org/v3", "GlobalNetworkPolicy", None, calico(port=123), False),
    ("crd.projectcalico.org/v1", "NetworkPolicy", "demo", calico("app == 'api' || has(app)"), True),
    ("crd.projectcalico.org/v1", "NetworkPolicy", "demo", calico("app == 'api'"), False),
    ("crd.antrea.io/v1beta1", "ClusterNetworkPolicy", None, antrea("platform"), True),
    ("crd.antrea.io/v1beta1", "ClusterNetworkPolicy", None, antrea("baseline"), False),
    ("cilium.io/v2", "CiliumNetworkPolicy", "demo", {"endpointSelector": 7, "egress": ["x", {"toPorts": 1}]}, True),
])
def test_a_policy_of_another_engine(walled, api_version, kind, namespace, spec, allows):
    walled.add(api_version, kind, "dns", namespace, spec=spec)
    assert walled.root() == (None if allows else POLICY)


def test_an_engine_whose_policies_are_unseen_takes_a_call_to_blame_a_policy():
    case = Case("dns-allowed-by-admin-policy").drop("AdminNetworkPolicy", "allow-dns").drop("Pod", "worker")
    assert case.root("api").startswith("NetworkPolicy/")
    assert case.agent("cilium").root("api") == SUSPECTED
    assert case.root("front") == "Pod/api"
    assert Case("dns-rule-tcp-only").agent("calico-node").root() == POLICY


def test_a_ready_pod_alone_disproves_the_block():
    case = Case("dns-allowed-by-admin-policy").drop("AdminNetworkPolicy", "allow-dns")
    assert (case.root("api"), case.root("front")) == (None, "Pod/api")


@pytest.mark.parametrize("script, since, generation, root", [
    (until("db 5432"), RECENT, 1, None),
    ("until nslookup other; do sleep 1; done", "2025-12-25T00:00:00Z", 1, None),
    (until("$HOST 5432"), RECENT, 1, None),
    (until("db 5432"), "2025-12-01T00:00:00Z", 1, POLICY),  # Before the policy.
    (until("db 5432"), "2025-12-25T00:00:00Z", 2, POLICY),  # Perhaps before its last edit.
    (until("db 5432"), LATER, 2, None),
    (until("192.0.2.30 5432"), RECENT, 1, POLICY),
    ("nc -z db 5432 || true", RECENT, 1, POLICY),
])
def test_what_a_ready_pod_proves_of_dns(walled, script, since, generation, root):
    walled.get("NetworkPolicy", "egress")["metadata"]["generation"] = generation
    walled.ready_pod("worker", script, since, env=[{"name": "HOST", "value": "db"}])
    assert walled.root() == root


def test_a_ready_pod_under_other_policies_proves_nothing(walled):
    walled.ready_pod("worker", until("db 5432"))
    walled.get("NetworkPolicy", "egress")["spec"]["podSelector"] = {"matchLabels": {"app": "web"}}
    assert walled.root() == POLICY


@pytest.mark.parametrize("address, root", [("db.demo.svc 5432", None), ("db 80", POLICY), ("cache 5432", POLICY)])
def test_a_ready_pod_disproves_only_the_call_that_it_made(walled, address, root):
    walled.egress({"ports": UDP}).ready_pod("worker", until(address))
    assert walled.root() == root


def test_a_blanked_command_does_not_spoil_a_pod(walled):
    walled.ready_pod("worker", "", args="REDACTED")
    result = explain("-A", "-f", "-", "--at", AT, stdin=walled.text())
    assert result.returncode == 1 and "Skipped" not in result.stdout + result.stderr


@pytest.mark.parametrize("ready_since, root", [(LATER, None), (OLD, "Pod/db")])
def test_a_variable_is_no_proof_once_a_sibling_has_done_without(plain, ready_since, root):
    owner = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "api", "uid": "u-api", "controller": True}]
    api = Case("cilium-global-service").get("Pod", "api")
    api["spec"]["containers"][0]["env"] = [{"name": "DB_URL", "value": "postgres://db:5432"}]
    plain.objects.append(api)
    for pod in (api, plain.ready_pod("sibling", "true", ready_since)):
        pod["metadata"]["ownerReferences"] = owner
    assert plain.root("api") == root


@pytest.mark.parametrize("script, root", [
    (until("queue 5672"), "Service/queue"),
    (until("oraprod01 1521"), SUSPECTED),
    (until("oracle 1521", "db 5432"), "Pod/db"),
    (until("queue.demo.svc.cluster.local 5672"), "Service/queue"),
    (until("queue.demo.svc.west.local 5672"), SUSPECTED),
    (until("db.demo.svc.clusterset.local 5432"), None),
])
def test_a_name_that_no_service_has(plain, script, root):
    assert plain.run(script).root() == root


@pytest.mark.parametrize("since, root", [(LATER, None), (OLD, "Service/oracle")])
def test_a_name_that_another_pod_has_found_since(plain, since, root):
    plain.ready_pod("worker", until("oracle 1521"), since)
    assert plain.run(until("oracle 1521")).root() == root


def test_the_domains_that_a_pod_searches(plain):
    web = plain.get("Pod", "web")
    web["spec"]["dnsConfig"] = {"searches": ["corp.example", "demo.svc.cluster.local"]}
    assert plain.run(until("oracle 1521")).root() == SUSPECTED
    web["metadata"]["namespace"] = "kube-system"
    assert plain.run(until("db 5432")).root() == "Pod/db"


PROXY = "http://proxy.corp.example:3128"


@pytest.mark.parametrize("call, env, root", [
    ("curl -f http://wiki/up", {"http_proxy": PROXY}, None),
    ("wget -q https://wiki/up", {"HTTPS_PROXY": PROXY}, None),
    ("curl -f wiki", {"ALL_PROXY": PROXY, "NO_PROXY": ".svc,iki"}, None),
    ("curl -f http://db:5432", {"http_proxy": PROXY}, SUSPECTED),
    ("curl -f http://wiki/up", {"https_proxy": PROXY}, "Service/wiki"),
    ("curl -f http://wiki/up", {"http_proxy": ""}, "Service/wiki"),
    ("curl -f http://wiki/up", {"http_proxy": PROXY, "no_proxy": "localhost, wiki"}, "Service/wiki"),
    ("curl --noproxy '*' -f http://wiki/up", {"http_proxy": PROXY}, "Service/wiki"),
    ("nc -z wiki 80", {"http_proxy": PROXY}, "Service/wiki"),
    ("curl -f http://db.demo.svc:5432", {"http_proxy": PROXY}, "Pod/db"),
    ("curl -f http://wiki/up", {"http_proxy": "http://db:5432"}, "Pod/db"),
])
def test_a_proxy(plain, call, env, root):
    plain.run(f"until {call}; do sleep 2; done", env=[{"name": name, "value": value} for name, value in env.items()])
    assert plain.root() == root


MAP, SECRET = {"configMapRef": {"name": "defaults"}}, {"secretRef": {"name": "production"}}


@pytest.mark.parametrize("sources, env, keys, root", [
    ([MAP, SECRET], [], None, SUSPECTED),
    ([MAP], [], None, "Service/postgres"),
    ([SECRET, MAP], [], None, "Service/postgres"),
    ([MAP, {**SECRET, "prefix": "SMTP_"}], [], None, "Service/postgres"),
    ([MAP, SECRET], [{"name": "DB_HOST", "value": "postgres"}], None, "Service/postgres"),
    ([MAP, SECRET], [], ["DB_PASSWORD"], "Service/postgres"),
    ([MAP, SECRET], [], ["DB_HOST"], None),
])
def test_the_order_of_variables(sources, env, keys, root):
    case = Case("env-from-secret-overrides-config-map").run(until("$DB_HOST 5432"), envFrom=sources, env=env)
    if keys:
        case.add("v1", "Secret", "production", data=dict.fromkeys(keys, "eA=="))
    assert case.root() == root


@pytest.mark.parametrize("port, root", [("5432", "Pod/db"), ("5433", SUSPECTED)])
def test_a_secret_does_not_excuse_what_is_broken(plain, port, root):
    plain.add("v1", "ConfigMap", "defaults", data={"DB_HOST": "db", "DB_PORT": port})
    assert plain.run(until("$DB_HOST $DB_PORT"), envFrom=[MAP, SECRET]).root() == root


@pytest.mark.parametrize("address", ["kafka-0.kafka.demo 9093", "kafka-3.kafka 9092"])
def test_the_name_of_one_pod(address):
    assert Case("pod-name-under-cluster-ip-service").run(until(address)).root() == "StatefulSet/kafka"


def test_a_service_for_one_pod_that_the_statefulset_lacks():
    case = Case("pod-name-under-cluster-ip-service").run(until("broker 9092"))
    case.add("v1", "Service", "broker", spec={
        "selector": {"app": "kafka", "statefulset.kubernetes.io/pod-name": "kafka-2"}, "ports": [{"port": 9092}]})
    assert case.item()["root"]["cause"] == "TooFewReplicas"


@pytest.mark.parametrize("field, marks, root", [
    ("annotations", {"service.cilium.io/global": "false"}, "Service/reviews"),
    ("annotations", {"io.cilium/global-service": "true"}, SUSPECTED),
    ("labels", {"mirror.linkerd.io/mirrored-service": "true"}, SUSPECTED),
])
def test_a_service_of_several_clusters(field, marks, root):
    case = Case("cilium-global-service")
    case.get("Service", "reviews")["metadata"].update({"annotations": {}, field: marks})
    assert case.root("api") == root


def test_a_mesh_of_several_clusters():
    case = Case("cilium-global-service")
    del case.get("Service", "reviews")["metadata"]["annotations"]
    case.get("Pod", "api")["spec"]["containers"].append({"name": "istio-proxy"})
    assert case.root("api") == "Service/reviews"
    case.add("v1", "Namespace", "istio-system", None)["metadata"]["labels"] = {"topology.istio.io/network": "west"}
    assert case.root("api") == SUSPECTED


def test_the_stalled_pods_of_a_global_service_are_the_root_of_a_call(plain):
    plain.get("Service", "db")["metadata"]["annotations"] = {"service.cilium.io/global": "true"}
    assert plain.run(until("db 5432")).root() == "Pod/db"


@pytest.mark.parametrize("target, root", [("second.demo.svc.cluster.local", "Pod/db"), ("db.example.com", None)])
def test_an_external_name(plain, target, root):
    for name, external in (("first", target), ("second", "db.demo.svc.cluster.local.")):
        plain.add("v1", "Service", name, spec={"type": "ExternalName", "externalName": external})
    assert plain.run(until("first 5432")).root() == root


def test_the_dns_at_zero_is_suspected():
    assert "Deployment kube-dns is scaled to zero" in Case("cloud-dns-kube-dns-at-zero").item()["suspicion"]


@pytest.mark.parametrize("call, root", [
    ("kubectl wait --for=condition=Available deploy/worker", None),
    ("kubectl wait --for=jsonpath={.status.readyReplicas}=1 deploy/worker", "Deployment/worker"),
    ("kubectl wait --for=condition=Ready pod -l app=worker", "Deployment/worker"),
])
def test_a_wait_for_a_workload_at_zero(call, root):
    assert Case("rollout-status-of-zero-replicas").run(call).root() == root


def test_a_rollout_is_at_zero_only_if_all_its_replica_sets_are():
    case = Case("rollout-scaled-to-zero")
    assert case.root() == "Rollout/db"
    newer = copy.deepcopy(case.get("ReplicaSet", "db-aaa"))
    newer["metadata"].update(name="db-bbb", uid="u-db-bbb")
    newer["spec"]["replicas"], newer["spec"]["template"]["metadata"]["labels"] = 1, {"app": "database"}
    case.objects.append(newer)
    assert case.root() == "Service/db"


@pytest.mark.parametrize("change", [{"podManagementPolicy": "OrderedReady"}, {"updateStrategy": {"type": "OnDelete"}}])
def test_a_statefulset_that_leaves_its_old_pod(change):
    case = Case("parallel-statefulset-rolls-on")
    case.get("StatefulSet", "es")["spec"].update(change)
    assert "Delete Pod es-0" in case.item("es-0")["fix"]


TIMEOUT = "rpc error: code = DeadlineExceeded desc = context deadline exceeded"
REFUSAL = "rpc error: code = Internal desc = not authorized to create a file system"


@pytest.mark.parametrize("error, count, retried, failed", [
    (TIMEOUT, 1, False, False), (TIMEOUT, 9, True, True),
    ("rpc error: code = Aborted desc = an operation with the given volume already exists", 1, False, False),
    (REFUSAL, 1, False, True), (REFUSAL, 1, True, False), (REFUSAL, 9, True, True),
])
def test_a_provisioner_that_reports_an_error(error, count, retried, failed):
    case = Case("provisioner-is-at-work")
    attempt = case.get("Event", "data.provisioning")
    case.objects.append({**attempt, "metadata": {"name": "failed", "namespace": "demo"}, "count": count,
                         "message": error, "reason": "ProvisioningFailed", "lastTimestamp": "2026-01-01T00:56:00Z"})
    if retried:
        attempt["lastTimestamp"] = "2026-01-01T00:57:00Z"
    assert case.root() == ("PersistentVolumeClaim/data" if failed else None)


def test_a_provisioner_that_is_silent_or_never_finishes():
    case = Case("provisioner-is-at-work")
    assert "is provisioning" in case.item()["message"]
    [late] = items("-A", "-f", "-", "--at", "2026-01-01T02:00:00Z", stdin=case.text())
    assert "more than 1h" in late["root"]["message"]
    assert "has not answered" in case.drop("Event", "data.provisioning").item()["root"]["message"]


@pytest.mark.parametrize("on_claim, on_class, advised", [
    ({}, {}, True),
    ({"volume.beta.kubernetes.io/storage-class": ""}, {}, False),
    ({}, {"storageclass.beta.kubernetes.io/is-default-class": "true"}, False),
])
def test_advice_on_a_default_class(on_claim, on_class, advised):
    case = Case("claim-with-empty-class")
    claim = case.get("PersistentVolumeClaim", "data")
    del claim["spec"]["storageClassName"]
    claim["metadata"]["annotations"], case.get("StorageClass", "gp2")["metadata"]["annotations"] = on_claim, on_class
    item = case.item()
    assert ("default" in item["fix"] + item["root"]["message"]) == advised


@pytest.mark.parametrize("error, fix", [
    ("context deadline exceeded", "firewall"),
    ("tls: failed to verify certificate: x509: certificate has expired or is not yet valid", "Renew"),
])
def test_a_webhook_is_judged_by_its_error(error, fix):
    case = Case("webhook-named-certificate")
    case.get("Event", "e1")["message"] = (
        'Error creating: Internal error occurred: failed calling webhook "x509.certificate.io": failed to call '
        f'webhook: Post "https://tls.x509.svc:443/certificate?timeout=10s": {error}')
    assert re.search(fix, case.item("web-abc")["fix"])
