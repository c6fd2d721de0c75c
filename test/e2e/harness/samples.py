"""The sample objects of test/data, and ways to read a Pod."""
import re
import time
from datetime import datetime

import yaml

from .api import Object
from .cluster import ROOT

STALLS = (ROOT / "test" / "data" / "stalls.yaml").read_text()
_SCENARIOS = (ROOT / "test" / "data" / "scenarios.yaml").read_text()


def sample(name: str) -> Object:
    """The object of this name in stalls.yaml or scenarios.yaml."""
    found: Object = next(obj for obj in yaml.safe_load_all(STALLS + _SCENARIOS)
                         if obj and obj["metadata"]["name"] == name)
    return found


def expectations() -> tuple[dict[str, dict[str, str]], list[str]]:
    """From the comments of stalls.yaml: the right diagnosis by name, and the healthy Pods."""
    stalled, healthy = {}, []
    for document in STALLS.split("\n---\n"):
        if found := re.search(r"^# expect: (.*)$", document, re.MULTILINE):
            name = yaml.safe_load(document)["metadata"]["name"]
            if found[1] == "never reported":
                healthy.append(name)
            else:
                stalled[name] = yaml.safe_load(found[1])
    return stalled, healthy


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def is_ready(pod: Object) -> bool:
    return any(each["type"] == "Ready" and each["status"] == "True"
               for each in pod["status"].get("conditions", []))


def restarts(pod: Object) -> int:
    statuses = pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
    return sum(int(status["restartCount"]) for status in statuses)


def will_stay_in_back_off(pod: Object, for_seconds: float = 15) -> bool:
    """A container of the Pod waits for its restart, which is at least that far off."""
    for status in pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", []):
        message = status["state"].get("waiting", {}).get("message", "")
        if wait := re.match(r"back-off (?:(\d+)m)?(\d+)s restarting", message):
            restart = seconds(status["lastState"]["terminated"]["finishedAt"]) + 60 * int(wait[1] or 0) + int(wait[2])
            return restart - time.time() >= for_seconds
    return False
