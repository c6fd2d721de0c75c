"""The rows that read saved files: each shape, each command, a full history and too much gzip."""
import contextlib
import gzip
import json
import shutil
import sqlite3
import tempfile
from collections import Counter
from pathlib import Path
from typing import Callable, Iterable, Iterator

from harness import PODSTALL, ROOT, Object, Process, eventually
from harness.page import Served

from . import cost, dumps
from .rig import Figure, at_most, page_of
from .shapes import SHAPES, services
from .shapes_parts import NOW, NS, ago, background, deployment, name_of, pod_spec

_AT = ("--at", ago(0))
_LINEAR = 14  # The most that ten times the size may cost.
_TOO_BRIEF = 0.002  # Seconds of CPU. A ratio to less than this is noise.
_MIB = 2 ** 20


@contextlib.contextmanager
def _folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="podstall-bench-") as folder:
        yield Path(folder)


def _sizes(scale: float) -> tuple[int, int]:
    small = max(1, round(6 * scale)) * 50
    return small, 10 * small


def _growth(what: str, small: float, large: float) -> Figure:
    return at_most(f"{what}: {1000 * small:,.0f} ms, then {1000 * large:,.0f} ms",
                   large / max(small, _TOO_BRIEF), _LINEAR, "x")


def diagnosis(item: Object) -> str:
    """In the form of Shape.stalls."""
    cause = "/".join(filter(None, (item["cause"], item["subcause"])))
    return f"{cause} < {item['root']['cause']}" if item["root"] else cause


def _explain_shape(name: str, size: int, folder: Path) -> tuple[list[Object], cost.Cost]:
    objects, right = [*background(), *SHAPES[name].make(size)], +Counter(SHAPES[name].stalls(size))
    dumps.write_json(objects, folder / "for-jq.json", titles=False)
    output, spent = cost.best(PODSTALL, "explain", "-f", dumps.write_json(objects, folder / "dump.json"), *_AT,
                              "-o", "json", code=int(bool(right)))
    stalls = [item for item in json.loads(output)["items"] if item["stalled"]]
    assert (found := Counter(map(diagnosis, stalls))) == right, f"{name} {size}: {found}, and not {right}"
    return stalls, spent


def _naming(stalls: list[Object], dump: Path) -> Figure:
    """The peer is `startup` with a selector that matches nothing: it reads the file, and judges nothing."""
    explain, one = (PODSTALL, "explain", "-f", dump, *_AT, "-o", "json"), stalls[len(stalls) // 2]
    nothing, reading = cost.best(PODSTALL, "startup", "-A", "-f", dump, "-l", "matches=nothing", "-o", "json", code=0)
    output, naming = cost.best(*explain, f"{one['workloadKind']}/{one['workload']}", "-n", one["namespace"], code=1)
    assert not json.loads(nothing)["items"] and diagnosis(json.loads(output)["items"][0]) == diagnosis(one)
    return at_most(f"  naming one, against {1000 * reading.cpu:,.0f} ms to read", naming.cpu / reading.cpu, 1.5, "x")


def shape(name: str, scale: float) -> Iterator[Figure]:
    with _folder() as folder:
        (_, small), (stalls, large) = (_explain_shape(name, size, folder) for size in _sizes(scale))
        yield _growth(name, small.cpu, large.cpu)
        _, jq = cost.best("jq", ".", folder / "for-jq.json", code=0)
        yield at_most(f"  against jq's {1000 * jq.cpu:,.0f} ms; {large.mib:.0f} MiB to {jq.mib:.0f}",
                      large.cpu / jq.cpu, 0.5, "x")
        if len(stalls) > 1:  # Otherwise the one is all that the file is about.
            yield _naming(stalls, folder / "dump.json")


def _half_stalled(size: int) -> Iterator[Object]:
    yield from background()
    yield from services(size // 2)
    for i in range(size // 2):
        yield from deployment(name_of(i, "-well"), pod_spec(name_of(i)), "ready")


def _tool_call(tool: str, **arguments: object) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                       "params": {"name": tool, "arguments": arguments}})


def _tool_answer(output: str) -> Object:
    answer: Object = json.loads(json.loads(output)["result"]["content"][0]["text"])
    return answer


def _command_costs(dump: Path, size: int) -> Iterator[tuple[str, float]]:
    stalled, workloads = size // 2, size + 1
    marks = {"explain": ("InitNotFinishing", stalled), "explain -o wide": ("InitNotFinishing", stalled),
             "explain -o json": ("Create Service", stalled), "explain -o yaml": ("Create Service", stalled),
             "startup": ("deployment/", workloads), "startup -o json": ('"initSecondsPerRollout"', workloads),
             "overhead": ("cpu 1 -> 250m", workloads), "overhead -o wide": ("cpu 1 -> 250m", workloads),
             "overhead -o json": ('"recommended"', workloads), "overhead -o patch": ('cpu: "250m"', workloads),
             "overhead -o commands": ('"cpu":"250m"', workloads)}
    for command, (mark, count) in marks.items():
        judges = command.startswith("explain")
        output, spent = cost.best(PODSTALL, *command.split(), "-A", "-f", dump, *_AT * judges, code=judges, rounds=2)
        assert output.count(mark) == count, f"{command} has {mark} {output.count(mark)} times, and not {count}"
        yield command, spent.cpu
    tools: list[tuple[str, Object, str, int]] = [
        ("list_stalls", {}, "stalled", stalled), ("startup_times", {}, "totalItems", workloads),
        ("explain", {"object": f"deployment/{name_of(0)}", "namespace": NS}, "stalled", 1)]
    for tool, arguments, field, count in tools:
        output, spent = cost.best(PODSTALL, "mcp", "-A", "-f", dump, *_AT, code=0, rounds=2,
                                  stdin=_tool_call(tool, **arguments))
        assert _tool_answer(output)[field] == count, output[:2000]
        yield f"mcp {tool}", spent.cpu


def _route_costs(page: Served, size: int) -> Iterator[tuple[str, float]]:
    """Of the first request to each route."""
    eventually(lambda: bool(page.ask("status")["state"] == "dump"), "the dump to be read", interval=0.05)
    yield "ui, to start", cost.cpu_so_far(page.process)
    one = {"namespace": NS, "kind": "Deployment", "name": name_of(0)}
    routes: list[tuple[str, dict[str, str], Callable[[Object], object], object]] = [
        ("status", {}, lambda it: it["state"], "dump"),
        ("incidents", {}, lambda it: it["totals"]["stalledPods"], size // 2),
        ("stalls", {}, lambda it: len(it["items"]), size // 2),
        ("workload", one, lambda it: "ServiceMissing" in json.dumps(it), True),
        ("startup", {}, lambda it: it["matched"], size + 1),
        ("overhead", {}, lambda it: it["total"]["cpuMillis"], 750 * (size + 1)),
        ("patch", one, lambda it: it["saving"]["cpuMillis"], 750),
        ("history", {}, lambda it: it["items"], [])]
    for route, parameters, read, right in routes:
        before = cost.cpu_so_far(page.process)
        assert (found := read(page.ask(route, **parameters))) == right, f"{route}: {found}, and not {right}"
        yield f"ui {route}", cost.cpu_so_far(page.process) - before


def _least(costs: Iterable[tuple[str, float]]) -> dict[str, float]:
    least: dict[str, float] = {}
    for what, cpu in costs:
        least[what] = min(cpu, least.get(what, cpu))
    return least


def _all_costs(dump: Path, size: int) -> Iterator[tuple[str, float]]:
    yield from _command_costs(dump, size)
    for _ in range(2):
        with Process([PODSTALL, "ui", "-f", dump, *_AT, "--listen", "127.0.0.1:0"], dump.parent / "ui.log", {}) as ui:
            yield from _route_costs(page_of(ui), size)


def commands(scale: float) -> Iterator[Figure]:
    forms: dict[str, Callable[[Iterable[Object], Path], Path]] = {
        "JSON": dumps.write_json, "YAML": dumps.write_yaml, "a folder": dumps.write_folder}
    for form, write in forms.items():
        yield Figure("from {}, with {:,} and {:,} Pods".format(form, *_sizes(scale)), "")
        with _folder() as folder:
            small, large = (_least(_all_costs(write(_half_stalled(size), folder / str(size)), size))
                            for size in _sizes(scale))
        yield from (_growth(f"  {what}", small[what], large[what]) for what in small)


def _write_history(path: Path, episodes: int) -> Path:
    """One episode ended in each of the last minutes."""
    shutil.copyfile(max((ROOT / "test" / "data" / "history").glob("version-*.db")), path)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM episodes")
        database.executemany("""
            INSERT INTO episodes (namespace, workload_kind, workload, pods, stage, holder, cause, message,
                                  root_kind, root_namespace, root_name, root_cause, root_message,
                                  since, until, outcome, first_seen, last_seen)
            VALUES (:ns, 'Deployment', :app, 3, 'Init', 'init-container', 'InitNotFinishing',
                    'Init container wait (1 of 1) is running and has not finished; it waits for Service ' || :host,
                    'Service', :ns, :host, 'ServiceMissing', 'Service ' || :host || ' does not exist in ' || :ns,
                    :until - 600000, :until, 'recovered', :until - 300000, :until)""", (
            {"ns": f"team-{i % 100}", "app": name_of(i % 3000), "host": name_of(i % 3000, "-db"),
             "until": 1000 * (NOW - 60 * i)} for i in range(episodes)))
    return path


def history(scale: float) -> Iterator[Figure]:
    """40,000 episodes fill a file of the default size."""
    few = max(1, round(4000 * scale))
    with _folder() as folder:
        files = {count: _write_history(folder / f"{count}.db", count) for count in (few, 10 * few)}
        yield Figure(f"{few:,} and {10 * few:,} episodes", f"{files[10 * few].stat().st_size / _MIB:.1f} MiB of file")
        for form in "text", "wide", "json":
            runs = [cost.best(PODSTALL, "history", "--history", file, "-o", form, code=0) for file in files.values()]
            assert [output.count("recovered") for output, _ in runs] == list(files)
            yield _growth(f"history -o {form}", *(spent.cpu for _, spent in runs))
            yield at_most("  peak memory", runs[-1][1].mib, 32, " MiB")
        dump = dumps.write_json(background(), folder / "dump.json")
        runs = [cost.best(PODSTALL, "mcp", "-A", "-f", dump, "--history", file, code=0,
                          stdin=_tool_call("history", since="30d")) for file in files.values()]
        assert [_tool_answer(output)["episodes"] for output, _ in runs] == [min(count, 1000) for count in files]
        yield _growth("mcp history", *(spent.cpu for _, spent in runs))


def unpacking(_: float) -> Iterator[Figure]:
    """Each file unpacks to more than 4 GiB, at any scale."""
    contents = {"spaces": (b"", b" "), "JSON": (b'{"items": [', b" "), "YAML": (b"items:\n", b"- kind: Pod\n")}
    with _folder() as folder:
        for what, (start, filling) in contents.items():
            file = folder / "dump.gz"
            file.write_bytes(gzip.compress(start) + gzip.compress(filling * (16 * _MIB // len(filling))) * 257)
            errors, spent = cost.run("prlimit", f"--as={512 * _MIB}", PODSTALL, "explain", "-f", file, code=2)
            named = "the limit of" in errors
            yield Figure(f"{what}, under a cap of 512 MiB", f"{spent.mib:.0f} MiB, {spent.cpu:.2f} s",
                         "names the limit" + ("" if named else f", but says {errors.strip()[:200]} "), named)
