"""The manual: its links, the pointers to it from the rest of the project, its examples and its length."""
import os
import re
import shlex
import subprocess
import textwrap

import pytest

from harness import PODSTALL, ROOT
from harness.shipping import VALUES

DOCS = ROOT / "docs"
MANUAL = [ROOT / "README.md", *sorted(page for page in DOCS.glob("*.md") if page.name != "causes.md")]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
MAX_WORDS = 21_000

FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
LINK = re.compile(r"\]\(([^)\s]*)\)")
# docs/NAME.md in a comment, message or address, and the same after the chart's or the dashboards' base address.
POINTER = re.compile(r"""(?:\bdocs|docsUrl }}|\{DOCS\}|DOCS \+ ")/([\w/-]+\.md(?:#[\w-]+)?)""")
# Words in capitals, such as NAMESPACE, stand for the reader's own values and are no placeholders.
PLACEHOLDER = re.compile(
    r"\b(?:TODO|TBD|FIXME|XXX+|PLACEHOLDER|CHANGEME)\b|(?i:lorem ipsum|coming soon|to be written)|\?\?\?"
    r"|@@?[A-Z_]+@|__[A-Z_]+__|\{\{ *[A-Z_]+ *\}\}|<[A-Z][A-Z_ ]+>|^(?:<{7}|={7}|>{7})|\]\(#?\)", re.MULTILINE)


def name_of(path):
    return str(path.relative_to(ROOT))


def anchors_of(page):
    """The anchors that GitHub gives to the page's headings."""
    anchors = set()
    for heading in re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text())):
        anchor = first = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{first}-{repeats}"
        anchors.add(anchor)
    return anchors


def links_of(page):
    """(file, anchor) for each link that stays in the repository."""
    for link in LINK.findall(FENCE.sub("", page.read_text())):
        link = link.replace(VALUES["docsUrl"], os.path.relpath(DOCS, page.parent))
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def exists(file, anchor):
    return file.exists() and (not anchor or anchor in anchors_of(file))


def sources():
    """The project's own files, without what is built, installed or recorded."""
    yield from (file for file in ROOT.iterdir() if file.is_file() and file.suffix != ".md")
    for top in (".ci", ".github", "charts", "cmake", "cmd", "deploy", "hack", "lib", "test", "web"):
        for folder, subfolders, files in os.walk(ROOT / top):
            subfolders[:] = set(subfolders) - {"node_modules", "__pycache__", ".mypy_cache", "data"}
            yield from (ROOT / folder / file for file in files if file != "test_docs.py")


def examples():
    """Each console example that needs no cluster, as its command and the output that the page shows."""
    for page in MANUAL:
        for language, block in FENCE.findall(page.read_text()):
            command, _, shown = textwrap.dedent(block).partition("\n")
            if language == "console" and "test/data/" in command:
                yield pytest.param(command, shown, id=f"{name_of(page)}: {command}")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_link_is_dead(page):
    assert [link for link in links_of(page) if not exists(*link)] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_placeholder_is_left(page):
    assert PLACEHOLDER.findall(page.read_text()) == []


def test_the_readme_links_to_every_page():
    assert set(DOCS.glob("*.md")) - {file for file, _ in links_of(ROOT / "README.md")} == set()


def test_the_chart_alerts_dashboards_and_code_point_to_pages_that_exist():
    pointers = {(name_of(file), *pointer.partition("#")[::2])
                for file in sources() for pointer in POINTER.findall(file.read_text(errors="replace"))}
    assert {"charts", "deploy", "hack", "lib"} <= {file.split("/")[0] for file, _, _ in pointers}
    assert ("charts/podstall/templates/NOTES.txt", "install.md", "rights") in pointers
    assert sorted(pointer for pointer in pointers if not exists(DOCS / pointer[1], pointer[2])) == []


@pytest.mark.parametrize("command, shown", list(examples()))
def test_an_example_shows_what_the_command_prints(command, shown):
    prompt, program, *arguments = shlex.split(command)
    assert (prompt, program) == ("$", "podstall")
    result = subprocess.run([PODSTALL, *arguments], cwd=ROOT, capture_output=True, text=True, timeout=60)
    pattern = "".join(r"(?:.*\n)+" if line == "..." else re.escape(line) + r"\n" for line in shown.splitlines())
    assert re.fullmatch(pattern, result.stdout), result.stdout + result.stderr


@pytest.mark.parametrize("command", ["", "run", "explain", "wait", "startup", "ui", "history", "overhead", "mcp"])
def test_every_flag_is_in_the_manual(command):
    usage = subprocess.run([PODSTALL, *command.split(), "--help"], capture_output=True, text=True, check=True).stdout
    flags = re.findall(r"(?m)^  (?:(-\w),)?(--[\w-]+)", usage)
    assert flags
    documented = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", "".join(page.read_text() for page in MANUAL)))
    assert [long for short, long in flags if not {short, long} & documented] == []


def test_the_manual_is_short():
    assert sum(len(page.read_text().split()) for page in MANUAL) <= MAX_WORDS
