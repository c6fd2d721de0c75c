"""The .deb, `cmake --install` and shell completion, each away from the checkout."""
import json
import os
import pty
import re
import select
import subprocess

import pytest

from harness import PODSTALL, ROOT, eventually
from harness.resources import CustomKind
from harness.shipping import VERSION, output_of

STALLED_POD = {
    "apiVersion": "v1", "kind": "Pod",
    "metadata": {"name": "web", "namespace": "shop", "uid": "1", "creationTimestamp": "2020-01-01T00:00:00Z"},
    "spec": {"nodeName": "node-1", "containers": [{"name": "app", "image": "WEB"}]},
    "status": {"phase": "Pending", "startTime": "2020-01-01T00:00:00Z", "containerStatuses": [
        {"name": "app", "state": {"waiting": {"reason": "InvalidImageName"}}}]}}
PROGRAMS = {"bin/podstall", "bin/kubectl-podstall", "bin/kubectl_complete-podstall"}
SHARED = {"share/bash-completion/completions/podstall", "share/fish/vendor_completions.d/podstall.fish",
          "share/doc/podstall/copyright"}


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def pack(build, folder):
    output_of("cpack", "--config", build / "CPackConfig.cmake", "-B", folder, cwd=folder)
    [deb] = folder.glob("podstall_*.deb")
    return deb


def install(deb, root):
    """Installs by dpkg under `root`, checking the dependencies against this machine's packages."""
    admin = root / "var" / "lib" / "dpkg"
    for folder in ("info", "updates"):
        (admin / folder).mkdir(parents=True)
    (admin / "status").write_text(output_of("dpkg-query", "--status"))
    (admin / "info" / "format").write_text("1\n")
    output_of("dpkg", f"--root={root}", "--force-not-root", "--force-bad-path", "--no-triggers",
              f"--log={root / 'dpkg.log'}", "--install", deb)
    return root / "usr"


def expect_it_to_work(prefix, folder):
    """Through kubectl, from a folder that has nothing of the checkout."""
    (folder / "pod.json").write_text(json.dumps(STALLED_POD))
    result = subprocess.run(["kubectl", "podstall", "explain", "-f", "pod.json", "-o", "json"], cwd=folder,
                            env={"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}, capture_output=True)
    assert result.returncode == 1, result.stderr
    assert [item["cause"] for item in json.loads(result.stdout)["items"]] == ["InvalidImageName"]
    assert VERSION in output_of(prefix / "bin" / "podstall", "--version", cwd=folder)


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    return pack(PODSTALL.parent, tmp_path_factory.mktemp("deb"))


@pytest.fixture(scope="module")
def prefix(deb, tmp_path_factory):
    return install(deb, tmp_path_factory.mktemp("root"))


@pytest.fixture
def on_path(prefix, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{prefix / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def test_the_deb_installs_and_runs(deb, prefix, tmp_path):
    assert files_under(prefix) == PROGRAMS | SHARED | {"share/zsh/vendor-completions/_podstall"}
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "--field", deb, "Depends"))
    assert {"libc6", "libcurl4", "libmicrohttpd12", "libstdc++6"} <= set(depends)
    assert not [name for name in depends if name.endswith("-dev")]
    assert "PATH)" not in output_of("readelf", "--dynamic", prefix / "bin" / "podstall")
    expect_it_to_work(prefix, tmp_path)


def test_cmake_installs_under_any_prefix(tmp_path):
    output_of("cmake", "--install", PODSTALL.parent, "--prefix", tmp_path / "opt")
    assert files_under(tmp_path / "opt") == PROGRAMS | SHARED | {"share/zsh/site-functions/_podstall"}
    expect_it_to_work(tmp_path / "opt", tmp_path)


def test_a_clone_builds_a_deb_that_outlives_it(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    clone = tmp_path / "clone"
    output_of("git", "clone", "--quiet", ROOT.as_uri(), clone)
    # Quick after a release build of the checkout, because the two share ccache.
    output_of(clone / "hack" / "build", cwd=tmp_path)
    deb = pack(clone / "build", tmp_path)
    output_of("rm", "-rf", clone)
    expect_it_to_work(install(deb, tmp_path / "root"), tmp_path)


def test_the_dockerfile_installs_the_libraries_that_setup_does():
    def libraries(path):
        return set(re.findall(r"[\w+-]+-dev\b", (ROOT / path).read_text()))

    for_tests = {"dpkg-dev", "libclang-rt-14-dev", "libcpprest-dev", "librapidcheck-dev"}
    assert libraries("Dockerfile") == libraries("hack/setup") - for_tests


def kubectl_completes(prefix, line):
    lines = output_of("kubectl", "__complete", "podstall", *line.split(" ")).splitlines()
    return [each.split("\t")[0] for each in lines if not each.startswith(":")]


def bash_completes(prefix, line):
    script = """
        source /usr/share/bash-completion/bash_completion; source "$0"
        COMP_LINE="podstall $1"; COMP_POINT=${#COMP_LINE}
        read -ra COMP_WORDS <<<"$COMP_LINE"; [[ $1 != *" " ]] || COMP_WORDS+=("")
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _podstall; printf '%s\\n' "${COMPREPLY[@]}"
    """
    return output_of("bash", "-c", script, prefix / "share/bash-completion/completions/podstall", line).split()


def fish_completes(prefix, line):
    lines = output_of("fish", "--no-config", "-c", 'source $argv[1]; complete -C "podstall $argv[2]"',
                      prefix / "share/fish/vendor_completions.d/podstall.fish", line).splitlines()
    return [each.split("\t")[0] for each in lines]


def zsh_completes(prefix, line):
    """zsh completes only at a terminal. So this types the line and a tab, and runs the result."""
    terminal, child = pty.openpty()
    typed = (f"fpath=({prefix}/share/zsh/vendor-completions $fpath); autoload compinit; compinit -u -D\n"
             f"podstall {line}\t\x01show() {{ print -r -- ${{(U):-got}} $@[-1] end }}; show \n")
    screen = bytearray()

    def completed():
        while select.select([terminal], [], [], 0)[0]:
            screen.extend(os.read(terminal, 4096))
        return re.search(rb"GOT (\S+) end", screen)

    with subprocess.Popen(["zsh", "-f", "-i", "-o", "emacs"], stdin=child, stdout=child, stderr=child,
                          start_new_session=True) as shell:
        try:
            os.write(terminal, typed.encode())
            return [eventually(completed, "zsh to complete", timeout=60, interval=0.05)[1].decode()]
        finally:
            shell.kill()
            os.close(terminal)
            os.close(child)


@pytest.mark.parametrize("completes", [kubectl_completes, bash_completes, fish_completes, zsh_completes])
def test_completion(prefix, on_path, completes):
    for line, word in {"expl": "explain", "run --stall": "--stall-after", "explain -o js": "json",
                       "wait -n shop state": "statefulset/", "wait job/a daem": "daemonset/",
                       "u": "ui", "ui --allow": "--allow-host", "ui --page": "--page-token-file",
                       "hist": "history", "history --sin": "--since", "run --hist": "--history",
                       "mc": "mcp", "mcp --hist": "--history", "vers": "version", "help over": "overhead",
                       "wait -o mark": "markdown", "wait --max": "--max-slowdown",
                       "wait -- kubectl_complete-pod": "kubectl_complete-podstall"}.items():
        assert completes(prefix, line) == [word]


def test_completion_names_the_objects_of_the_cluster(on_path, api_cluster):
    namespace = api_cluster.new_namespace("shop")
    api_cluster.api.create({"kind": "Pod", "metadata": {"name": "web-1"},
                            "spec": {"containers": [{"name": "app", "image": "web"}]}}, namespace)

    def offered(*words):
        flag = f"--kubeconfig={api_cluster.kubeconfig}"
        return api_cluster.run("kubectl_complete-podstall", "explain", flag, *words,
                               env={"PATH": os.environ["PATH"], "KUBECONFIG": ""}).stdout.split()

    assert offered("-n", "shop") == [namespace, ":4"]
    assert offered("--namespace=shop") == [f"--namespace={namespace}", ":4"]
    assert offered("-n", namespace, "we") == ["web-1", ":4"]
    assert offered("-n", namespace, "pod/") == ["pod/web-1", ":4"]
    CustomKind("example.com", "Gadget").install(api_cluster.api).create(api_cluster.api, namespace, "one")
    assert offered("gad") == ["gadgets.example.com/", ":6"]
    assert offered("-n", namespace, "gadgets.example.com/") == ["gadgets.example.com/one", ":4"]
    assert offered("--context", "") == [api_cluster.kubectl("config", "current-context").strip(), ":4"]
    assert offered("-f", "") == [":0"]
    assert offered("--client-key", "") == [":0"]
    assert offered("--as-g") == ["--as-group", *"A group to impersonate; may be repeated".split(), ":4"]
    assert offered("--as", "nobody", "-n", namespace, "we") == [":4"]
    for kind in ("cluster", "user"):
        assert offered(f"--{kind}", "") == [*api_cluster.kubectl("config", f"get-{kind}s").split()[1:], ":4"]
