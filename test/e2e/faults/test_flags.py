"""kubectl's connection flags and kuberc, against the real API server and beside the real kubectl."""
import re
import socket

import pytest

from harness import PODSTALL, Podstall, staging
from harness.sizing import migrating

from .test_credentials import admin, plugin, write_answer


def podstall(account, *arguments, **options):
    return account.cluster.run(PODSTALL, *arguments, check=False, **options)


def address(account):
    return f"https://127.0.0.1:{account.cluster.port}"


def verdict(result):
    """Whom the server refused, or else whether the command worked."""
    refused = re.search(r'User "(.*?)" cannot list', result.stderr)
    return refused[1] if refused else result.returncode == 0


def test_flags_have_the_precedence_that_they_have_in_kubectl(account):
    """Only the administrator may list Pods in kube-system, and a refusal names the user."""
    certificate = [f"--{key}={file}" for key, file in admin(account.cluster).items()]
    token, authority = account.new_token(), f"--certificate-authority={account.ca_file}"
    as_admin, as_account = admin(account.cluster), {"token": token}
    for user, cluster, flags, expected in [
            ({"token": "stale"}, {}, ["--token", "older", "--token", token], account.user),
            (plugin(account, "exit 1"), {}, ["--token", token], account.user),
            (as_admin, {}, ["--token", token], True),
            (as_account, {}, certificate, True),
            (as_account, {}, ["--token=", "--cluster=it", "--user=it", "--request-timeout=60"], account.user),
            (as_account, {}, ["--user=absent"], False),
            (as_admin, {}, ["--as", "ana b, c: d"], "ana b, c: d"),
            (as_admin, {}, ["--as=ana", "--as-uid=7", "--as-group=dev", "--as-group=system:masters"], True),
            (as_admin | {"as": "bo", "as-groups": ["system:masters"]}, {}, ["--as=ana"], True),
            (as_admin | {"as": "bo", "as-groups": ["system:masters"]}, {}, ["--as-group=dev"], "bo"),
            (as_admin, {"server": "https://api.test", "tls_server_name": "api.test"}, ["-s", address(account)], True),
            (as_admin, {}, ["--tls-server-name=api.test"], False),
            (as_admin, {}, ["--tls-server-name=api.test", "--insecure-skip-tls-verify"], True),
            (as_admin, {"certificate_authority": None}, ["--insecure-skip-tls-verify=false"], False),
            (as_admin, {"certificate_authority": None, "insecure_skip_tls_verify": True},
             [authority, "--tls-server-name=api.test"], False)]:
        flags = ["--kubeconfig", account.kubeconfig(user, **cluster), "-n", "kube-system", *flags]
        ours = podstall(account, "explain", *flags)
        theirs = account.cluster.run("kubectl", *flags, "get", "--raw", "/api/v1/namespaces/kube-system/pods",
                                     check=False)
        assert (verdict(ours), verdict(theirs)) == (expected, expected), (flags, ours.stderr, theirs.stderr)
        assert token not in ours.stdout + ours.stderr


def test_every_command_connects_by_flags_alone(account):
    token, env = account.new_token(), {"KUBECONFIG": "/dev/null"}
    flags = ["--server", address(account), "--certificate-authority", account.ca_file, "--token", token,
             "-n", account.namespace]
    staging.set_ready(account.api, staging.make_pod(account.api, account.namespace, "web", **migrating()))
    for command in (["explain"], ["overhead"], ["wait", "pod/web"]):
        result = podstall(account, *command, *flags, env=env)
        assert result.returncode == 0, result.stderr
        assert token not in result.stdout + result.stderr
    with Podstall(account.cluster, *flags, "--log-level", "debug", env=env) as controller:
        assert token not in controller.log()


def test_the_commands_of_overhead_carry_the_flags_but_not_the_token(account):
    account.api.create({"kind": "Deployment", "metadata": {"name": "web"}, "spec": {
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": migrating()}}}, account.namespace)
    saved = account.cluster.kubectl("get", "deployment/web", "-n", account.namespace, "-o", "json")
    script = podstall(account, "overhead", "-f", "-", "-o", "commands", "--token", "hush", "--request-timeout=1m",
                      "--as", "ana; b", "--as-group", "system:masters", stdin=saved).stdout
    assert "hush" not in script and "--as='ana; b'" in script
    assert "patched" in account.cluster.run("sh", "-ec", script, env={"TOKEN": "hush"}).stdout


@pytest.mark.parametrize("timeout, told", [("1", "no answer for 1s"), ("500ms", "no answer for 500ms"),
                                           ("soon", '--request-timeout: "soon" is not a duration')])
def test_request_timeout(account, timeout, told):
    with account.cluster.network.call(lambda: socket.create_server(("127.0.0.1", 0))) as silent:
        result = podstall(account, "explain", "-s", f"https://127.0.0.1:{silent.getsockname()[1]}",
                          "--request-timeout", timeout)
    assert result.returncode == 2 and told in result.stderr


def test_a_plugin_that_the_kuberc_forbids_does_not_run(account):
    write_answer(account, "answer.json", token=account.new_token())
    kubeconfig, kuberc = account.kubeconfig(plugin(account, "touch ran; cat answer.json")), account.folder / "kuberc"
    head = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ncredentialPluginPolicy: "
    kuberc.write_text(head + "DenyAll")
    for command in (["explain"], ["overhead"], ["wait", "pod/web"], ["run"]):
        result = podstall(account, *command, "--kubeconfig", kubeconfig, env={"KUBERC": str(kuberc)})
        assert result.returncode == 2 and f"{kuberc}:3: the credential plugin" in result.stderr
    assert not (account.folder / "ran").exists()

    kuberc.write_text(head + f"Allowlist\ncredentialPluginAllowlist:\n- command: {account.folder}/plugin")
    assert podstall(account, "explain", "--kubeconfig", kubeconfig, "--kuberc", kuberc).returncode == 0
