"""The roots that `explain` and `wait` find, live and in saved files."""
import re

import pytest

from harness import PODSTALL, eventually
from harness.accounts import restricted_kubeconfig
from harness.agreement import save_dump

from .answers import ANSWERS, PASSWORD, roots_in_items


def test_live(chains):
    chains.expect_every_answer(roots_in_items(chains.items("-A")))


def test_one_namespace_at_a_time(chains):
    namespaces = {namespace for namespace, _ in ANSWERS}
    chains.expect_every_answer(roots_in_items(
        item for namespace in namespaces for item in chains.items("-n", namespace)))


def test_from_a_dump_saved_as_the_manual_says(chains, tmp_path):
    dump = save_dump(chains.cluster, tmp_path / "dump.json")
    chains.expect_every_answer(roots_in_items(chains.items("-f", dump)))


def test_a_dump_of_pods_alone_names_the_service_and_no_root(chains, tmp_path):
    dump = tmp_path / "pods.json"
    dump.write_text(chains.cluster.kubectl("get", "pods", "-n", "service-typo", "-o", "json"))
    item, = chains.items("-f", dump)
    assert (item["root"], item["chain"]) == (None, [])
    assert "postgress" in item["message"] and item["unseen"]


def test_a_dump_without_workloads_does_not_blame_the_service_of_one_that_is_scaled_to_zero(chains, tmp_path):
    dump = tmp_path / "services.json"
    dump.write_text(chains.cluster.kubectl("get", "pods,services,endpointslices", "-n", "scaled-to-zero", "-o", "json"))
    item, = chains.items("deployment/web", "-n", "scaled-to-zero", "-f", dump)
    assert item["root"] is None
    assert "deployments" in item["unseen"]


@pytest.mark.parametrize("namespace, workload", [("chain", "frontend"), ("chain", "api"), ("webhook-client", "web")])
def test_a_named_workload_is_followed_into_other_namespaces(chains, namespace, workload):
    item, = chains.items(f"deployment/{workload}", "-n", namespace)
    assert roots_in_items([item])[namespace, workload] in ANSWERS[namespace, workload]
    assert (item["chain"][0]["name"], item["chain"][-1]) == (workload, item["root"])


def test_a_named_pod_has_its_chain_drawn_and_advice_for_the_root(chains):
    text = chains.explain(chains.pod("chain", "frontend")["metadata"]["name"], "-n", "chain")
    drawn = text.partition("\nChain\n")[2].partition("\n\n")[0]
    assert re.findall(r"^  (\w+/\S+)", drawn, re.MULTILINE) == [
        "deployment/frontend", "service/api", "deployment/api", "service/auth", "deployment/auth", "service/auth-db",
        "deployment/auth-db"], text
    assert re.search(r"namespace chain-platform \(MissingSecret\)  <-- the root\n.*Secret auth-db", drawn), text
    assert re.search(r"\nNext\n  kubectl .*-n chain-platform", text) and re.search(r"\nFix\n.*auth-db", text), text


def test_the_table_puts_a_root_above_all_that_it_holds_up(chains):
    text = chains.explain("-n", "fan-in")
    first, *rest = re.findall(r"^(\w+/\S+)", text, re.MULTILINE)
    assert (first, sorted(rest)) == ("statefulset/db", ["deployment/api", "deployment/reports", "deployment/worker"])
    assert "This is the root of the 3 workloads below." in text
    assert "Root of 1 workload: service/postgress (ServiceMissing)" in chains.explain("-n", "service-typo")


def test_a_password_in_a_url_is_printed_nowhere(chains):
    for form in ([], ["-o", "json"]):
        text = chains.explain("deployment/reports", "-n", "fan-in", *form)
        assert "postgres:16.99" in text and PASSWORD not in text


def test_without_the_right_to_see_services_it_says_so_and_names_no_root(chains):
    kubeconfig = restricted_kubeconfig(chains.cluster, "fan-in", ["pods", "events", "deployments", "replicasets"])
    item, = chains.items("deployment/api", "--kubeconfig", kubeconfig)
    assert item["root"] is None and "cannot see the services of namespace fan-in" in item["unseen"]
    assert item["unseen"] in chains.explain("deployment/api", "--kubeconfig", kubeconfig)


def test_wait_fails_with_the_root(chains):
    result = chains.cluster.run(PODSTALL, "wait", "deployment/frontend", "-n", "chain", *chains.LIMIT, check=False)
    assert result.returncode == 1
    assert re.search(r"has stalled.*\n.*The root is deployment/auth-db in namespace chain-platform \(MissingSecret\)",
                     result.stdout), result.stdout
    assert "<-- the root" in result.stdout


def test_wait_names_the_root_long_before_its_limit(chains):
    with chains.cluster.start(PODSTALL, "wait", "deployment/web", "-n", "service-typo", "--stall-after", "1h") as wait:
        eventually(lambda: "The root is service/postgress (ServiceMissing)" in wait.log(), "the root", timeout=60)
        assert wait.running()
