"""Runs clang-tidy on the files that have not passed before in just this form.

usage: tidy.py BUILD_FOLDER CACHE_FOLDER FILE...    from the root of the checkout

A pass is remembered under a hash of the checks, the flags and every file included. The checkout's
own place is left out, so that clones share their results. Files that a unity build joins are
checked together, as headers take most of the time.
"""
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()


def flags_of(command: str) -> list[str]:
    """What matters for parsing. Warnings are the build's business."""
    words = shlex.split(command)
    return [word for word in words[1:words.index("-o")] if not word.startswith("-W")]


class Tidy:
    def __init__(self, build: Path, cache: Path) -> None:
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)
        entries = json.loads((build / "compile_commands.json").read_text())
        self._flags = {Path(entry["file"]): flags_of(entry["command"]) for entry in entries}
        # For a file that this configuration does not build, such as a fuzzer.
        includes = {flag for flags in self._flags.values() for flag in flags if flag.startswith("-I")}
        self._fallback = ["-std=c++20", *sorted(includes)]
        self._units = {Path(member): unit for unit in self._flags
                       if unit.is_relative_to(build) and unit.parent.name == "Unity"
                       for member in re.findall(r'#include "(.*)"', unit.read_text())}
        self._setting = subprocess.check_output(["clang-tidy", "--version"]).split(b"Host CPU")[0]

    def unit_of(self, file: Path) -> Path:
        return self._units.get(file, file)

    def check(self, file: Path) -> bool:
        flags = self._flags.get(file, self._fallback)
        try:
            stamp = self._cache / self._key(file, flags)
            if not stamp.exists():
                subprocess.run(["clang-tidy", "--quiet", str(file), "--", *flags], check=True,
                               capture_output=True, text=True)
                stamp.touch()
            return True
        except subprocess.CalledProcessError as failure:
            print(f"{file.relative_to(ROOT)}:\n{failure.stdout}{failure.stderr}", flush=True)
            return False

    def _key(self, file: Path, flags: list[str]) -> str:
        rule = subprocess.run(["c++", *flags, "-M", str(file)], check=True, capture_output=True, text=True)
        inputs = [Path(word) for word in shlex.split(rule.stdout.replace("\\\n", " "))[1:]]
        inputs = [path for path in inputs if path not in self._units.values()]  # It only names its members.
        inputs += [folder / ".clang-tidy" for folder in file.parents
                   if folder.is_relative_to(ROOT) and (folder / ".clang-tidy").exists()]
        text = "\n".join(flags + [f"{path} {digest(path)}" for path in inputs]).replace(str(ROOT), "")
        return hashlib.sha256(self._setting + text.encode()).hexdigest()


@functools.cache
def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def main() -> int:
    build, cache, *files = (ROOT / argument for argument in sys.argv[1:])
    tidy = Tidy(build, cache)
    units = list(dict.fromkeys(map(tidy.unit_of, files)))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(tidy.check, units))
    print(f"clang-tidy: {clean} of {len(units)} units are clean, for {len(files)} files")
    return 0 if clean == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
