"""Whom the server answers, and what it keeps to itself."""
import json
import re
from urllib.parse import urlsplit

import pytest

from harness import PODSTALL, ROOT, eventually, staging
from harness.page import serve_controllers_page, serve_page

CASE = ROOT / "test" / "data" / "cases" / "job-two-workers.json"
TOKEN = "a-token-for-this-test"
VIEWS = ("status", "stalls", "incidents", "workload", "startup", "overhead", "patch", "history")


@pytest.fixture(scope="module")
def page(api_cluster):
    with serve_page(api_cluster, "-f", CASE, "--allow-host", "podstall.example.com") as page:
        yield page


@pytest.mark.parametrize("host, status", [
    ("127.0.0.1:8081", 200), ("localhost", 200), ("[::1]:8081", 200), ("Podstall.Example.com:443", 200),
    ("other.example.com", 403), ("podstall.example.com.other.example", 403), ("127.0.0.1.other.example", 403),
    ("localhost@other.example", 403)])
def test_a_foreign_host_is_refused(page, host, status):
    assert [page.get(path, Host=host)[0] for path in ("/", "/api/v1/status", "/api/v1/stalls")] == [status] * 3


@pytest.mark.parametrize("path, status, named", [
    ("/api/v1/incidents?limit=many", 400, "limit"), ("/api/v1/workload?namespace=a", 400, "name"),
    ("/api/v1/workload?namespace=a&kind=Deployment&name=b", 404, "deployment/b not found"),
    ("/api/v1/nothing", 404, "not found")])
def test_a_bad_request_is_told_why(page, path, status, named):
    answer = page.get(path)
    assert answer[0] == status and named in json.loads(answer[1])["error"]


def expect_only_its_own_token(page, other):
    query = urlsplit(page.url).query
    assert re.fullmatch("token=[0-9a-f]{48}", query)
    for wrong in ("", "token=", query[:-1], query + "0", urlsplit(other.url).query):
        for view in VIEWS:
            for answer in (page.get(f"/api/v1/{view}?{wrong}", Authorization=""),
                           page.get(f"/api/v1/{view}", Authorization="Bearer " + wrong.partition("=")[2])):
                assert (answer[0], list(json.loads(answer[1]))) == (401, ["error"])
    assert page.get("/api/v1/status")[0] == page.get(f"/api/v1/status?{query}", Authorization="")[0] == 200


def test_each_ui_takes_only_the_token_that_it_printed(api_cluster, namespace, page):
    with serve_page(api_cluster, "-n", namespace) as live:
        expect_only_its_own_token(live, page)
        expect_only_its_own_token(page, live)


def test_the_controller_logs_a_token_unless_it_is_told_to_ask_for_none(api_cluster, page):
    with serve_controllers_page(api_cluster) as served:
        expect_only_its_own_token(served, page)
    with serve_controllers_page(api_cluster, auth="none") as served:
        assert "token" not in served.url and served.ask("status")


def test_the_api_takes_only_the_token_that_is_in_the_file_now(api_cluster, tmp_path):
    file = tmp_path / "token"
    file.write_text(TOKEN + "\n")
    with serve_page(api_cluster, "-f", CASE, "--page-token-file", file) as page:
        assert TOKEN not in page.process.log()

        def statuses(**headers):
            return {page.get(f"/api/v1/{view}", **headers)[0]
                    for view in ("status", "stalls", "incidents", "startup", "overhead")}

        assert statuses() == statuses(Authorization=f"Bearer {TOKEN[:-1]}") == {401}
        assert statuses(Authorization=f"Bearer {TOKEN}") == {200}
        file.write_text(TOKEN.upper())
        assert statuses(Authorization=f"Bearer {TOKEN}") == {401}
        assert statuses(Authorization=f"Bearer {TOKEN.upper()}") == {200}


@pytest.mark.parametrize("arguments, named", [
    (["--page-token-file", "/dev/null"], "a token is 16 or more"), (["--listen", "nowhere"], "nowhere"),
    (["--allow-host", "https://podstall.example.com"], "https://podstall.example.com")])
def test_a_bad_flag_is_refused(api_cluster, arguments, named):
    result = api_cluster.run(PODSTALL, "ui", "-f", CASE, *arguments, check=False)
    assert result.returncode == 2 and named in result.stderr


def test_a_password_that_a_container_repeats_is_masked(api_cluster, namespace):
    api, password = api_cluster.api, "correct-horse-battery"
    pod = staging.make_pod(api, namespace, "leaky", initContainers=[
        {"name": "migrate", "image": "busybox:1.36", "env": [{"name": "DB_PASSWORD", "value": password}]}])
    last = staging.terminated(1)
    last["terminated"]["message"] = f"login as admin with {password} was refused"
    staging.set_init(api, pod, staging.waiting("CrashLoopBackOff"), restartCount=3, lastState=last)
    with serve_page(api_cluster, "-n", namespace) as page:
        eventually(lambda: page.ask("stalls")["items"])
        for answer in page.ask("stalls"), page.ask("workload", namespace=namespace, kind="Pod", name="leaky"):
            assert "login as admin" in str(answer) and password not in str(answer)
