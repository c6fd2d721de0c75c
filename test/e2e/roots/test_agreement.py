"""The page says of each object of roots.yaml, and of each root, what `explain` does."""
from harness import staging
from harness.agreement import expect_agreement, expect_the_same_in_an_outage, names_in, save_dump
from harness.page import serve_controllers_page, serve_page

from .answers import MANIFESTS, roots_in_items


def names(chains):
    roots = {(root[1], root[0], root[2]) for root in roots_in_items(chains.items("-A")).values() if root}
    return sorted(roots.union(names_in(MANIFESTS)))


def test_from_the_cluster_and_in_an_outage(chains):
    with serve_page(chains.cluster, "-A", *chains.LIMIT) as page:
        expect_agreement(chains.cluster, page, names(chains), chains.LIMIT)
        expect_the_same_in_an_outage(chains.cluster, page, names(chains))


def test_from_a_dump(chains, tmp_path):
    saved = (*chains.LIMIT, "-f", save_dump(chains.cluster, tmp_path / "dump.json"), "--at", staging.ago())
    with serve_page(chains.cluster, "-A", *saved) as page:
        expect_agreement(chains.cluster, page, names(chains), saved)


def test_from_the_controller(chains):
    with serve_controllers_page(chains.cluster, *chains.LIMIT) as page:
        expect_agreement(chains.cluster, page, [name for name in names(chains) if name[0]], chains.LIMIT)
