"""web/src/api.ts says what the server and the commands give, no more and no less."""
import json
import re
import shutil
import subprocess

import pytest

from harness import PODSTALL, ROOT
from harness.page import serve_page
from test_explain_files import with_logs

WEB, DATA = ROOT / "web", ROOT / "test" / "data"
SAVED = ("-f", DATA / "cases", "-f", DATA / "overhead", "--at", "2030-01-01T00:00:00Z")
HISTORY = DATA / "history" / "version-4.db"
EVER = "36500d"
# The samples have no missing right and no slower revision.
NOT_IN_THE_SAMPLES = {"resource", "fromSeconds", "toSeconds", "fromHash"}


def printed(*arguments):
    return json.loads(subprocess.run([PODSTALL, *arguments, "-o", "json"], capture_output=True, timeout=120).stdout)


@pytest.fixture(scope="module")
def answers(api_cluster, tmp_path_factory):
    """Each with the name of its type."""
    case = DATA / "cases" / "why" / "postgres-password-unset.json"
    logged = with_logs(case, json.loads(case.read_text())["items"], tmp_path_factory.mktemp("logs"))
    with serve_page(api_cluster, "-f", case, "-n", "shop") as page:
        not_watched = json.loads(page.get("/api/v1/stalls?namespace=other")[1])
    with serve_page(api_cluster, *SAVED, "-f", logged, "--history", HISTORY) as page:
        def about(view, workloads):
            names = {(each["namespace"], each["workloadKind"], each["workload"]) for each in workloads}
            return [page.ask(view, namespace=namespace, kind=kind, name=name) for namespace, kind, name in names]

        lists = {view.title(): page.ask(view, limit="1000", since=EVER)
                 for view in ("status", "stalls", "incidents", "startup", "overhead", "history")}
        costly = [item for item in lists["Overhead"]["items"] if item["pods"]]
        costly.append({"namespace": "default", "workloadKind": "Deployment", "workload": "web"})  # It has a patch.
        return [*lists.items(), ("ApiError", json.loads(page.get("/api/v1/nothing")[1])),
                ("Workload[]", about("workload", lists["Stalls"]["items"])), ("Patch[]", about("patch", costly)),
                ("Stalls", printed("explain", *SAVED)), ("ApiError", not_watched),
                ("WorkloadStartup[]", printed("startup", *SAVED[:4])["items"]),
                ("Recommendation[][]", [item["initContainers"] for item in printed("overhead", *SAVED[:4])["items"]]),
                ("Episode[]", printed("history", "-A", "--history", HISTORY, "--since", EVER)["items"])]


def test_every_answer_has_the_fields_of_its_type(answers, tmp_path):
    # In a literal, TypeScript refuses a field too many as well as one too few.
    shutil.copy(WEB / "src" / "api.ts", tmp_path)
    (tmp_path / "answers.ts").write_text('import type * as api from "./api";\n' + "".join(
        f"({json.dumps(answer, indent=1)}) satisfies api.{name};\n" for name, answer in answers))
    result = subprocess.run([WEB / "node_modules" / ".bin" / "tsc", "--strict", "--noEmit", "answers.ts"],
                            cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout[:3000] + result.stderr


def test_the_samples_reach_every_field(answers):
    declared = re.findall(r"(\w+)\??: ", re.sub("//.*", "", (WEB / "src" / "api.ts").read_text()))
    missed = set(declared) - set(re.findall(r'"(\w+)": ', json.dumps(answers))) - NOT_IN_THE_SAMPLES
    assert not missed
