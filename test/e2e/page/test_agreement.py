"""The page says of saved custom resources what `explain` does. stalls/ and roots/ compare them on a real node."""
import json

import pytest

from harness import ROOT
from harness.agreement import expect_agreement
from harness.page import serve_page


@pytest.mark.parametrize("case", ["broker-crashes", "certificate-without-issuer", "failed-step-of-finished-run",
                                  "kueue-resource-not-covered", "rollout-without-controller"])
def test_every_object_of_an_operators_case(api_cluster, case):
    file = ROOT / "test" / "data" / "cases" / "operators" / f"{case}.json"
    names = [(obj["metadata"].get("namespace", ""), obj["kind"], obj["metadata"]["name"])
             for obj in json.loads(file.read_text())["items"] if obj["kind"] != "Event"]
    with serve_page(api_cluster, "-A", "-f", file) as page:
        expect_agreement(api_cluster, page, names, ("-f", file))
