"""What a program costs, finely enough for runs of a few milliseconds."""
import ctypes
import resource
import subprocess
import tempfile
import time
from typing import NamedTuple

from harness import Process

from .server import PATIENCE

_libc = ctypes.CDLL(None)


class Cost(NamedTuple):
    cpu: float
    mib: float


def _childrens_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: object, code: int, stdin: str = "") -> tuple[str, Cost]:
    """Its output, or its errors if `code` is 2.

    It runs under GNU time: a child of this process would start with this process's peak memory.
    """
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile("w+") as output:
        before = _childrens_cpu()
        result = subprocess.run(["time", "--quiet", "--format=%M", f"--output={report.name}", *map(str, command)],
                                input=stdin, stdout=output, stderr=subprocess.PIPE, text=True, timeout=PATIENCE)
        cpu = _childrens_cpu() - before
        assert result.returncode == code, f"{command[0]}: exit {result.returncode}\n{result.stderr}"
        output.seek(0)
        return result.stderr if code == 2 else output.read(), Cost(cpu, float(report.read()) / 1024)


def best(*command: object, code: int, stdin: str = "", rounds: int = 3) -> tuple[str, Cost]:
    """The run that took the least CPU, since a busy neighbour can only add to it."""
    return min((run(*command, code=code, stdin=stdin) for _ in range(rounds)), key=lambda each: each[1].cpu)


def cpu_so_far(process: Process) -> float:
    """From the process's own clock. /proc counts in hundredths of a second."""
    clock = ctypes.c_int()
    assert _libc.clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0, process.log()
    return time.clock_gettime(clock.value)
