"""The page says of each object of stalls.yaml what `explain` does."""
from harness import staging
from harness.agreement import expect_agreement, expect_the_same_in_an_outage, names_in, save_dump
from harness.page import serve_controllers_page, serve_page
from harness.samples import STALLS


def test_from_the_cluster_in_an_outage_from_a_dump_and_the_controller(stalls, tmp_path):
    stalls.settled()
    cluster, names = stalls.cluster, names_in(STALLS, stalls.namespace)
    limit = ("--stall-after", f"{stalls.LIMIT}s")
    with serve_page(cluster, "-n", stalls.namespace, *limit) as page:
        expect_agreement(cluster, page, names, limit)
        expect_the_same_in_an_outage(cluster, page, names)
    saved = (*limit, "-f", save_dump(cluster, tmp_path / "dump.json"), "--at", staging.ago())
    with serve_page(cluster, "-A", *saved) as page:
        expect_agreement(cluster, page, names, saved)
    with serve_controllers_page(cluster, *limit) as page:  # Two of the Pods wait for another namespace.
        expect_agreement(cluster, page, [name for name in names if name[0]], limit)
