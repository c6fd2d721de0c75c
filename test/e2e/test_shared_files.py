"""Files as people share them: blanked, trimmed, packed, pasted or damaged."""
import copy
import gzip
import json
import pprint
import re
import subprocess

import pytest
import yaml

from harness import ROOT
from harness.podstall import PODSTALL
from test_explain_files import AT, CASES, HOUR, MESSAGES, OBJECTS, explain, hanging_pod, items

SAMPLES = [MESSAGES, *CASES]
READY = {"kind": "Pod", "metadata": {"name": "fine"}, "spec": {"nodeName": "n1", "containers": [{"name": "app"}]},
         "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [
             {"name": "app", "ready": True, "started": True, "state": {"running": {"startedAt": AT}}}]}}
BAD = {"kind": "Pod", "metadata": {"name": "bad", "creationTimestamp": "yesterday"}}


def as_list(objects):
    return {"apiVersion": "v1", "items": objects, "kind": "List", "metadata": {}}


def judge(text, *arguments):
    return items("-f", "-", "--at", AT, *arguments, stdin=text)


def outcome(*arguments, stdin=""):
    result = explain("-o", "json", *arguments, stdin=stdin)
    assert result.stdout, result.stderr
    output = json.loads(result.stdout)
    return result.returncode, [item["name"] for item in output["items"]], "\n".join(output["notes"])


def line_of(text, part):
    return text[:text.index(part)].count("\n") + 1


@pytest.fixture(scope="module")
def clean():
    found = judge(MESSAGES.read_text())
    assert sum(item["stalled"] for item in found) >= 22
    return found


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: file.stem)
def test_blanked_uids(file):
    text = file.read_text()
    assert judge(re.sub(r'"uid": *"[^"]*"', '"uid": "REDACTED"', text)) == judge(text)


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: file.stem)
def test_emptied_uids(file):
    text = file.read_text()
    assert judge(re.sub(r'"uid": *"[^"]*"', '"uid": ""', text)) == judge(text)


def test_uids_that_are_blanked_in_metadata_alone(clean):
    objects = copy.deepcopy(OBJECTS)
    for obj in objects:
        obj["metadata"]["uid"] = "00000000-0000-0000-0000-000000000000"
    assert judge(json.dumps(objects)) == clean


@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump_all, lambda objects: json.dumps(as_list(objects)),
                                   lambda objects: yaml.safe_dump(as_list(objects)),
                                   lambda objects: json.dumps({"items": objects})],
                         ids=["array", "documents", "json-list", "yaml-list", "items"])
def test_pods_and_events_without_a_kind(clean, write):
    objects = [{key: value for key, value in obj.items()
                if key not in ("kind", "apiVersion") or obj["kind"] not in ("Pod", "Event")} for obj in OBJECTS]
    assert judge(write(objects)) == clean


def test_a_real_object_of_every_kind_is_known_without_its_kind():
    objects = [json.loads(file.read_text()) for file in sorted((ROOT / "test" / "data" / "objects").glob("*.json"))]
    objects = [obj for obj in objects if obj["kind"] not in ("ConfigMap", "LimitRange")]
    trimmed = [{key: value for key, value in obj.items() if key != "kind"} for obj in objects]
    whole, without = (explain("-f", "-", "--at", "2100-01-01T00:00:00Z", stdin=json.dumps(as_list(each)))
                      for each in (objects, trimmed))
    assert (without.returncode, without.stdout) == (1, whole.stdout)


@pytest.mark.parametrize("bad, why", [(BAD, 'Pod "bad": metadata.creationTimestamp should be a time'),
                                      ({"metadata": {"name": "bad"}}, '"bad" has no "kind"'),
                                      ("bad", "an item of the list is no Kubernetes object")])
@pytest.mark.parametrize("good, code, names", [(hanging_pod(HOUR), 1, ["web"]), (READY, 2, [])])
def test_one_bad_object(tmp_path, bad, why, good, code, names):
    file = tmp_path / "pods.yaml"
    file.write_text("kind: List\nitems:\n" + "".join(f"- {json.dumps(obj)}\n" for obj in (READY, bad, good)))
    result = outcome("-f", file)
    assert result[:2] == (code, names)
    assert f"Skipped {file}: line 4: {why}" in result[2]


@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump])
@pytest.mark.parametrize("kind", ["POD", "Pod."])
def test_a_pod_of_a_mistyped_kind_is_not_passed_over_in_silence(write, kind):
    items = [READY, hanging_pod(HOUR, name="a") | {"apiVersion": "v1", "kind": kind}]
    code, names, notes = outcome("-f", "-", stdin=write({"kind": "List", "items": items}))
    assert (code, names) == (2, [])
    assert f'its kind is "{kind}" and not "Pod"' in notes


@pytest.mark.parametrize("separator, broken", [("\n", '{"kind": "Pod", "metadata": {"name": oops}}'),
                                               ("\n---\n", "kind: Pod\nmetadata: {name: oops]")])
def test_one_broken_document(separator, broken):
    write = json.dumps if separator == "\n" else yaml.safe_dump
    text = separator.join([write(hanging_pod(HOUR, name="a")), broken, write(hanging_pod(HOUR, name="b"))])
    code, names, notes = outcome("-f", "-", stdin=text)
    assert (code, sorted(names)) == (1, ["a", "b"])
    assert notes.count(f"standard input: line {line_of(text, 'oops')}: not valid") == 1


@pytest.mark.parametrize("name, content, why", [
    ("cut.json", b'{"items": [\n{"kind": "Pod", "meta', "cut off: the JSON ends unfinished at line 2"),
    ("typo.yaml", b"kind: Pod\nmetadata: {name: a]\nspec: {}\n", "line 2: not valid YAML"),
    ("bad.json", b"\n" + json.dumps(BAD).encode(), 'line 2: Pod "bad"'),
    ("empty.json", b"", "empty"),
    ("denied.json", b"Error from server (Forbidden): pods is forbidden\n", "a message from kubectl"),
    ("cut.json.gz", gzip.compress(MESSAGES.read_bytes())[:500], "cut off: the gzip data"),
    ("late.json.gz", gzip.compress(json.dumps([hanging_pod(HOUR, name="lost")] * 2000).encode())[:-8] + bytes(8),
     "damaged gzip data"),
    ("pods.json.zst", b"\x28\xb5\x2f\xfd", "line 1: not valid UTF-8; save the file as UTF-8, or unpack it"),
], ids=lambda value: value if isinstance(value, str) and "." in value else "")
@pytest.mark.parametrize("good, code, names", [(hanging_pod(HOUR), 1, ["web"]), (READY, 2, [])])
def test_one_broken_file_in_a_folder(tmp_path, name, content, why, good, code, names):
    (tmp_path / name).write_bytes(content)
    alone = explain("-f", tmp_path)
    assert (alone.returncode, alone.stdout) == (2, "") and f"{name}: {why}" in alone.stderr
    (tmp_path / "good.json").write_text(json.dumps(good))
    result = outcome("-f", tmp_path)
    assert result[:2] == (code, names)
    assert f"Skipped {tmp_path / name}: {why}" in result[2]


def test_a_file_about_something_else_is_no_error(tmp_path):
    (tmp_path / "values.yaml").write_text("replicaCount: 2\nmetadata: {name: web}\n")
    (tmp_path / "pods.json").write_text(json.dumps(READY))
    assert outcome("-f", tmp_path)[0] == 0


def test_gzip(tmp_path, clean):
    half = len(OBJECTS) // 2
    file = tmp_path / "dump.json.gz"
    file.write_bytes(b"".join(gzip.compress(json.dumps(part).encode()) for part in (OBJECTS[:half], OBJECTS[half:])))
    (tmp_path / "values.yaml").write_text("replicaCount: 2\n")
    for path in (file, tmp_path):
        assert items("-f", path, "--at", AT) == clean


@pytest.mark.parametrize("opening, filler, piped, why", [
    (b"", b"key: value\n", False, "unpacks to more than the limit of 2147483647 bytes for YAML"),
    (b"", b"key: value\n", True, "unpacks to more than the limit of 2147483647 bytes for YAML"),
    (b"\xff\xfe", b"a\0", False, "unpacks to more than the limit of 2147483647 bytes for YAML and UTF-16"),
    (b'{"items": [{"kind": "', b"a", False, "one object or line is larger than the limit"),
    (b"kind: Pod\nkey: ", b"a", False, "one object or line is larger than the limit"),
    (b"", b" ", False, "one object or line is larger than the limit"),
], ids=["yaml", "piped", "utf-16", "string", "line", "space"])
def test_input_beyond_a_limit_is_refused_in_little_memory(tmp_path, opening, filler, piped, why):
    file = tmp_path / "huge.gz"
    file.write_bytes(gzip.compress(opening) + gzip.compress(filler * (2**20 // len(filler))) * 2100)
    result = subprocess.run(
        ["sh", "-c", 'ulimit -v 524288 && exec "$@"', "sh", PODSTALL, "explain", "-f", "-" if piped else file],
        input=file.read_bytes() if piped else b"", capture_output=True, timeout=120)
    assert result.returncode == 2 and why in result.stderr.decode()


def test_a_gzipped_file_that_was_measured_first_is_read_whole(tmp_path):
    file = tmp_path / "large.json.gz"
    first, last = (json.dumps(hanging_pod(HOUR, name=name)) for name in "ab")
    file.write_bytes(gzip.compress((first + " " * (33 << 20) + last).encode("utf-16"), compresslevel=1))
    assert sorted(item["name"] for item in items("-f", file, "--at", AT)) == ["a", "b"]


def snake_case(value):
    if isinstance(value, dict):
        return {re.sub("(?<=[a-z])([A-Z]+)", r"_\1", key).lower(): snake_case(each) for key, each in value.items()}
    return [snake_case(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump, pprint.pformat])
@pytest.mark.parametrize("typed", [True, False])
def test_snake_case_is_an_error(write, typed):
    objects = [obj | ({} if typed else {"kind": None, "apiVersion": None}) for obj in OBJECTS]
    result = explain("-f", "-", stdin=write(snake_case(as_list(objects))))
    assert (result.returncode, result.stdout) == (2, "")
    assert re.search("snake_case .* Python's client .*sanitize_for_serialization", result.stderr)


@pytest.mark.parametrize("space, encoding", [("\u00a0", "utf-8"), ("\u00a0", "utf-16"), ("\u2002", "utf-8")])
@pytest.mark.parametrize("write", [yaml.safe_dump_all, lambda objects: json.dumps(objects, indent=2)])
def test_no_break_spaces(tmp_path, clean, space, encoding, write):
    pasted = re.sub("(?m)^ +", lambda indent: space * len(indent[0]), write(OBJECTS))
    (tmp_path / "pasted.txt").write_bytes(pasted.encode(encoding))
    assert items("-f", tmp_path / "pasted.txt", "--at", AT) == clean


@pytest.mark.parametrize("pattern, replacement", [(r'(": "\d{4}-\d\d-\d\d)T([\d:.]+)Z"', r'\1 \2+00:00"'),
                                                  (r'(?m)(": \d+)(,?)$', r"\1.0\2"),
                                                  (r'(?m)": (\d+)(,?)$', r'": "\1"\2')])
def test_times_and_numbers_as_other_tools_write_them(clean, pattern, replacement):
    text, changes = re.subn(pattern, replacement, json.dumps(OBJECTS, indent=2))
    assert changes and judge(text) == clean


def test_lines_that_end_in_cr(clean):
    assert judge(yaml.safe_dump_all(OBJECTS).replace("\n", "\r")) == clean


def test_an_edited_namespace_gets_a_note():
    notes = outcome("-f", "-", stdin=json.dumps(hanging_pod(0, namespace="SHOP")))[2]
    assert 'No namespace can be named "SHOP"' in notes


def test_lost_indentation_is_an_error():
    result = explain("-f", "-", stdin="kind: Pod\nmetadata:\nname: web\nstatus:\nphase: Pending\n")
    assert result.returncode == 2 and "lost their indentation" in result.stderr


def test_a_timestamp_in_the_future_does_not_decide_the_time():
    stray = {"kind": "Event", "metadata": {"name": "stray"}, "lastTimestamp": "2099-01-01T00:00:00Z"}
    before, after = (json.loads(explain("-f", "-", "-o", "json", stdin=json.dumps(objects)).stdout)
                     for objects in (OBJECTS, OBJECTS + [stray]))
    assert (after["at"], after["items"]) == (before["at"], before["items"])
    assert '2099-01-01T00:00:00Z in Event "stray" is in the future' in after["notes"][0]


def test_yaml_output_holds_what_json_does():
    text = json.dumps(OBJECTS + [hanging_pod(HOUR, name=name) for name in ("no", "1e3", "é: #")])
    as_json, as_yaml = (explain("-f", "-", "--at", "2100-01-01T00:00:00Z", "-o", form, stdin=text)
                        for form in ("json", "yaml"))
    assert as_yaml.returncode == 1 and as_yaml.stdout.startswith("items:\n")
    assert yaml.safe_load(as_yaml.stdout) == json.loads(as_json.stdout)


@pytest.mark.parametrize("target", [[], ["pod/web"]])
def test_wide_output_has_the_pod_its_container_and_its_node(target):
    result = explain(*target, "-f", "-", "-o", "wide", stdin=json.dumps(hanging_pod(HOUR)))
    header, row = (line.split() for line in result.stdout.splitlines()[:2])
    assert result.returncode == 1
    assert dict(zip(header, row)).items() >= {"POD": "web", "CONTAINER": "wait", "NODE": "n1"}.items()
