"""Wall time and peak memory of a command with all its workers."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak of the resident memory of all processes together."""

    def __str__(self):
        return f"{self.seconds:7.2f} s, {self.cpu_seconds:7.2f} CPU s, {self.gigabytes:4.2f} GB"


def mirplug(*arguments, cache, watched=True):
    """Run one mirplug command, and return what it cost.

    Watching its CPU time and memory takes 4% of a core, which only a command on all cores misses.
    """
    command = [Path(sys.executable).with_name("mirplug"), *map(str, arguments)]
    environment = os.environ | {"MIRPLUG_CACHE": str(cache)}
    started, peak, cpu = time.perf_counter(), 0, {}
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    while watched and process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        time.sleep(min(0.25, 0.005 + (time.perf_counter() - started) / 100))
    if process.wait():
        raise SystemExit(f"failed: {command}")
    return Cost(time.perf_counter() - started, sum(cpu.values()), peak / 1e9)
