"""CPU time of the voice features beside essentia's and librosa's, on one core.

OMP_NUM_THREADS=1 python -m benchmarks.listening_speed RENDERED [--command]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.listening_accuracy import subset
from benchmarks.listening_peers import OURS, essentia_pass, librosa_pass
from mirplug import RATE


def stems_in(folders):
    for folder in folders:
        for path in sorted(folder.glob("*.wav")):
            if path.stem != "click":
                yield soundfile.read(path, dtype="float32")[0]


def features(rendered):
    """Take turns on each stem, so that a busy machine slows all alike."""
    listeners = OURS | {"essentia": essentia_pass, "librosa": librosa_pass}
    stems = list(stems_in(rendered / name for name in subset(rendered)))
    for listen in listeners.values():
        listen(stems[0])  # imports and compilation; --command counts ours
    seconds, agreeing = Counter(), Counter()
    for samples in stems:
        pitches = {}
        for name, listen in listeners.items():
            start = time.process_time()
            pitches[name] = listen(samples)[0][: len(samples) // 256, 0]
            seconds[name] += time.process_time() - start
        for name, pitch in pitches.items():
            agreeing[name] += np.sum(np.abs(pitch - pitches["note_network"]) < 0.5)
    minutes = sum(map(len, stems)) / RATE / 60
    print(f"{minutes:.1f} stem-minutes")
    print("| | CPU s a stem-minute | Times essentia's speed | Pitch agrees with note_network |")
    for name, spent in seconds.items():
        agreement = agreeing[name] / agreeing["note_network"]
        ratio = seconds["essentia"] / spent
        print(f"| {name} | {spent / minutes:.3f} | {ratio:.1f} | {agreement:.0%} |")


def command(rendered):
    """Time `mirplug features` from an empty cache, then essentia on the same files."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = ["features", "blend_svm", "--jobs", "1", "--data", rendered]
        subprocess.run(
            [Path(sys.executable).with_name("mirplug"), *arguments, "--out", f"{scratch}/out"],
            env=os.environ | {"MIRPLUG_CACHE": f"{scratch}/cache"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    ours, start = usage.ru_utime + usage.ru_stime, time.process_time()
    for samples in stems_in(sorted(rendered.glob("*/"))):
        essentia_pass(samples)
    theirs = time.process_time() - start
    print(f"mirplug features {ours:.1f} CPU s, essentia {theirs:.1f} CPU s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rendered", type=Path, help="a folder from make_excerpts.py")
    parser.add_argument("--command", action="store_true", help="time the whole command instead")
    args = parser.parse_args()
    (command if args.command else features)(args.rendered)
