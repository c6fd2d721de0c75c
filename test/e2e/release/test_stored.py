"""How the program goes on from what earlier releases stored."""
import json
import shutil

import pytest
import yaml

from harness import PODSTALL, Cluster, Podstall, annotations_of, events_of, eventually, staging
from harness.samples import seconds
from harness.shipping import output_of
from harness.sizing import DECLARED, Webhook, init_cpu, preview

from . import DATA, FIRST
from .record import pod_of
from .store import make_namespace, restore


@pytest.fixture(scope="module", params=[FIRST, DATA], ids=["first", "last"])
def release(request):
    return request.param


@pytest.fixture(scope="module")
def cluster(release):
    """One for each release, since their objects have the same names."""
    with Cluster.up() as own:
        staging.make_node(own.api)
        yield own


@pytest.fixture(scope="module")
def stored(cluster, release):
    """The objects that the release left, back in the cluster, by "NAMESPACE/NAME"."""
    objects = list(yaml.safe_load_all((release / "stored.yaml").read_text()))
    for namespace in {obj["metadata"]["namespace"] for obj in objects}:
        make_namespace(cluster, namespace)
    return {"{namespace}/{name}".format(**obj["metadata"]): restore(cluster, obj) for obj in objects}


def test_a_stored_episode_goes_on_without_a_second_event(cluster, stored):
    api, web = cluster.api, stored["stalled/web"]
    [announced] = events_of(api, "stalled")
    # The status has moved on, so only the annotations still tell when the episode began.
    staging.set_init_crash_loop(api, web, restarts=5)
    with Podstall(cluster, "-n", "stalled") as podstall:
        [since] = eventually(lambda: podstall.metrics().find("podstall_pod_stalled_since_timestamp_seconds"))
        assert since.value == seconds(annotations_of(web)["since"])
        kept = annotations_of(api.get("Pod", "stalled", "web"))
        assert kept | {"message": ""} == annotations_of(web) | {"message": ""}

        # A second PodStalled would be written before this.
        staging.set_ready(api, web)
        [recovered] = eventually(lambda: events_of(api, "stalled", reason="PodRecovered"))
        eventually(lambda: not annotations_of(api.get("Pod", "stalled", "web")), "the annotations to go")
    assert events_of(api, "stalled") == [announced, recovered]
    assert recovered["type"] == "Normal"


def test_stored_requests_and_decisions_still_count(cluster, stored):
    api, lowered = cluster.api, stored["sized/web-0"]
    record = stored["home/podstall-healing"]["data"]

    def new_pod(name):
        return preview(cluster, "sized", pod_of(stored[f"sized/{name}"]))

    config = {"initRequests": {"replaceStuckPods": True}}
    with Webhook(cluster, "sized", "home", config=config) as webhook:
        webhook.register()
        assert (init_cpu(new_pod("db")), init_cpu(new_pod("web"))) == ("2", "250m")
        then, now = (json.loads(each["metadata"]["annotations"][DECLARED])["migrate"]
                     for each in (lowered, new_pod("web")))
        assert now.items() >= then.items()

        staging.set_init_crash_loop(api, lowered)
        eventually(lambda: init_cpu(new_pod("web")) == "2", "the Pod that the release lowered to heal")
        for reason, about in (("InitRequestsRestored", lowered), ("StuckPodReplaced", stored["sized/web"])):
            [event] = eventually(lambda: events_of(api, "sized", reason=reason), reason)
            assert event["involvedObject"]["uid"] == about["metadata"]["uid"]

    entries = api.get("ConfigMap", "home", "podstall-healing")["data"]
    assert entries.items() > record.items()
    [old], [new] = record.values(), (entries[key] for key in entries.keys() - record.keys())
    assert json.loads(new).keys() >= json.loads(old).keys()


def test_its_configuration_is_valid(release):
    output_of(PODSTALL, "run", "--check-config", "--config", release / "config.yaml")


@pytest.mark.parametrize("release", [DATA], ids=["last"], indirect=True)
def test_its_history_opens_whole_and_a_stall_with_a_root_goes_on(cluster, stored, tmp_path):
    file = shutil.copy(DATA / "history.db", tmp_path / "history.db")
    then = json.loads((DATA / "history.json").read_text())["items"]

    def lasting(item):
        """A stall that lasted when the release stopped has no end of its own."""
        return {key: item[key] for key in then[0] if key not in ("until", "outcome", "message", "root")} | {
            "root": item["root"] and {key: item["root"][key] for key in ("kind", "namespace", "name", "cause")}}

    def expect_whole():
        now = json.loads(output_of(PODSTALL, "history", "--history", file, "-o", "json"))["items"]
        assert list(map(lasting, now)) == list(map(lasting, then))
        assert all(new.items() >= (old | {"root": new["root"]}).items()
                   for old, new in zip(then, now) if old["outcome"] != "ongoing")

    expect_whole()
    assert file.read_bytes() == (DATA / "history.db").read_bytes()
    with Podstall(cluster, "-n", "default", "--history", file):
        eventually(lambda: file.stat().st_mode & 0o777 == 0o600)
    expect_whole()

    before = annotations_of(stored["rooted/db"])
    with Podstall(cluster, "-n", "rooted") as podstall:
        eventually(lambda: podstall.metrics().find("podstall_workload_root", root="data"))
    after = annotations_of(cluster.api.get("Pod", "rooted", "db"))
    assert (after["root"], after["since"]) == (before["root"], before["since"])
    assert len(events_of(cluster.api, "rooted", "db")) == 1
