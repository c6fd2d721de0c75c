"""Plays a recording of test/data/recordings into an API server that has no kubelet."""
import json
import re
import threading
import time
from datetime import datetime, timezone

from harness import ROOT, Api, Object, staging

_TIME = re.compile(r'"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)((?:\.\d+)?Z)"')


def _seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


class Replay:
    """Plays one Pod's story in real time, with its timestamps moved to the present."""

    def __init__(self, api: Api, metadata: Object) -> None:
        self._api, name = api, metadata["name"]
        text = (ROOT / "test" / "data" / "recordings" / f"{name}.jsonl").read_text()
        lines = [line for line in map(json.loads, text.splitlines()) if "object" in line]
        self._lines = [line for line in lines if line["object"]["kind"] in ("Pod", "Event")]
        self._start = _seconds(self._lines[0]["at"])
        last = [line["object"] for line in lines if line["object"]["kind"] == "Pod"][-1]
        if "nodeName" in last["spec"]:
            staging.make_node(api, last["spec"]["nodeName"])
        self._pod = api.create({"kind": "Pod", "metadata": metadata, "spec": last["spec"]})
        self._events: dict[str, Object] = {}
        # From each recorded time on, how far the recording is moved.
        self._shifts: list[tuple[float, float]] = []

    def play(self, first: float, last: float) -> None:
        """Plays the part between these seconds of the recording, in the background."""
        shift = time.time() - (self._start + first)
        self._shifts.append((self._start + first if self._shifts else 0, shift))
        part = [line for line in self._lines if first <= _seconds(line["at"]) - self._start < last]
        threading.Thread(target=self._play, args=(part, shift), daemon=True).start()

    def _play(self, lines: list[Object], shift: float) -> None:
        for line in lines:
            time.sleep(max(0.0, _seconds(line["at"]) + shift - time.time()))
            obj = json.loads(_TIME.sub(self._moved, json.dumps(line["object"])))
            try:
                self._write(obj)
            except (ConnectionError, FileNotFoundError):
                return  # The demo is over.

    def _moved(self, found: re.Match[str]) -> str:
        then = _seconds(found[1] + "Z")
        shift = [shift for since, shift in self._shifts if since <= then][-1]
        return f'"{datetime.fromtimestamp(then + shift, timezone.utc):%Y-%m-%dT%H:%M:%S}{found[2]}"'

    def _write(self, obj: Object) -> None:
        if obj["kind"] == "Pod":
            self._api.set_status(self._pod, obj["status"])
            return
        name = obj["metadata"]["name"]
        obj["metadata"] = {"name": name}
        obj["involvedObject"]["uid"] = self._pod["metadata"]["uid"]
        if name in self._events:
            changing = ("count", "lastTimestamp", "message", "series")
            self._api.patch(self._events[name], {key: obj[key] for key in changing if key in obj})
        else:
            self._events[name] = self._api.create(obj)
