"""What people type out of habit or by a slip, and how much `wait` tells them."""
import subprocess

import pytest

from harness import PODSTALL, ROOT, consistently, eventually, staging

SAVED = ("-n", "pg-password", "-f", ROOT / "test" / "data" / "crashes")


def podstall(*arguments):
    result = subprocess.run([PODSTALL, *arguments], capture_output=True, text=True, timeout=60)
    return result.returncode, result.stdout, result.stderr


@pytest.mark.parametrize("words, flags", [("help", "--help"), ("help wait", "wait --help"), ("version", "--version")])
def test_a_word_does_what_its_flag_does(words, flags):
    code, output, _ = podstall(*words.split())
    assert (code, output, "") == podstall(*flags.split()) and code == 0 and output


@pytest.mark.parametrize("arguments, words", [
    (["explian"], 'unknown command "explian"; did you mean explain?'),
    (["-n", "shop", "wiat", "deploy/api", "--timeout", "1m"], "did you mean wait?"),
    (["help", "histroy"], "did you mean history?"), (["logs"], "the commands are run, explain,"),
    (["explain", "--nonsense"], "--nonsense; see podstall explain --help"),
    (["explain", "--namspace", "shop"], "did you mean --namespace?"),
    (["wait", "deploy/api", "--timeuot=1m"], "did you mean --timeout?"),
    (["explain", "deploy/apj", *SAVED], "did you mean deployment/api?"),
    (["explain", "apj", *SAVED], "did you mean deployment/api?"),
    (["explain", "db-o", *SAVED], "did you mean pod/db-0?"),
    (["startup", "deploy/apj", *SAVED], "did you mean deployment/api?"),
    (["explain", "deploy/zzz", *SAVED], "not found in namespace pg-password; without a name")])
def test_a_slip_gets_a_suggestion(arguments, words):
    code, output, error = podstall(*arguments)
    assert (code, output) == (2, "") and words in error


def deployment(api, namespace, name):
    return api.create({"kind": "Deployment", "metadata": {"name": name}, "spec": {
        "replicas": 3, "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}},
                     "spec": {"containers": [{"name": "app", "image": "busybox:1.36"}]}}}}, namespace)


def test_a_cluster_is_asked_for_what_was_meant(api_cluster):
    api, shop = api_cluster.api, api_cluster.new_namespace()
    deployment(api, shop, "api")  # It has no Pods.
    staging.make_pod(api, shop, "cache")
    for command in ("explain", "wait", "startup"):
        for typed, meant in {"deploy/apj": "deployment/api", "pod/cahce": "pod/cache"}.items():
            result = api_cluster.run(PODSTALL, command, typed, "-n", shop, check=False)
            assert result.returncode == 2 and f"did you mean {meant}?" in result.stderr, result


def test_wait_tells_news_at_once_but_not_each_step(api_cluster):
    api, shop = api_cluster.api, api_cluster.new_namespace()
    web = deployment(api, shop, "web")

    def report(updated, available, generation=1):
        api.set_status(web, {"observedGeneration": generation, "replicas": updated, "updatedReplicas": updated,
                             "readyReplicas": available, "availableReplicas": available})

    report(1, 0)
    with api_cluster.start(PODSTALL, "wait", "deployment/web", "-n", shop) as wait:
        eventually(lambda: "1 of 3 Pods updated" in wait.log(), "the first line")
        report(2, 0)
        consistently(lambda: len(wait.log().splitlines()) == 1, "one line", seconds=2)
        api.patch(web, {"spec": {"paused": True}})
        report(2, 0, generation=2)
        eventually(lambda: "2 of 3 Pods updated; it is paused" in wait.log(), "the news", timeout=20)
        report(3, 3, generation=2)
        assert wait.wait() == 0 and "rolled out" in wait.log().splitlines()[-1]


def test_wait_explains_one_missing_secret_once(api_cluster):
    api, shop = api_cluster.api, api_cluster.new_namespace()
    for name, secret in {"api": "login", "web": "login", "mail": "smtp"}.items():
        pod = staging.make_pod(api, shop, name)
        staging.set_waiting(api, pod, "CreateContainerConfigError", f'secret "{secret}" not found')
    eventually(lambda: api_cluster.run(PODSTALL, "explain", "mail", "-n", shop, "--stall-after", "1s",
                                       check=False).returncode == 1, "the stalls")
    log = api_cluster.run(PODSTALL, "wait", "pod", "api", "web", "mail", "-n", shop, "--stall-after", "1s",
                          check=False).stdout
    assert (log.count("has stalled"), log.count("\nCause:"), log.count("also lacks login.")) == (3, 2, 1), log


@pytest.mark.full
def test_wait_never_looks_hung(api_cluster):
    shop = api_cluster.new_namespace()
    deployment(api_cluster.api, shop, "web")
    with api_cluster.start(PODSTALL, "wait", "deployment/web", "-n", shop) as wait:
        eventually(lambda: "Still waiting for deployment/web." in wait.log(), "a sign of life", timeout=120)
