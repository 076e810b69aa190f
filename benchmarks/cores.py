"""What a second core gains, from an empty cache.

    python benchmarks/cores.py COMMAND RECIPE DATA [--rounds 3] [--ceiling]

COMMAND is `run`, `features`, or `predict` with a run folder for RECIPE. Each round times `--jobs 1`
and `--jobs 2`. `--ceiling` adds two separate commands at once: the most that the machine allows.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median

from measuring import mirplug

RESULTS = {"run": "predictions.csv", "features": "features.csv", "predict": "predictions.csv"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=RESULTS)
    parser.add_argument("recipe")
    parser.add_argument("data")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--ceiling", action="store_true")
    options = parser.parse_args()
    results, rounds, together = set(), [], []

    def seconds(jobs):
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            data = [options.data] if options.command == "predict" else ["--data", options.data]
            command = [options.command, options.recipe, *data, "--out", out]
            cost = mirplug(*command, "--jobs", jobs, cache=Path(scratch, "cache"), watched=False)
            results.add((out / RESULTS[options.command]).read_bytes())
        return cost.seconds

    for _ in range(options.rounds):
        rounds.append((seconds(1), seconds(2)))
        print("--jobs 1: {:.1f} s, --jobs 2: {:.1f} s".format(*rounds[-1]), flush=True)
        if options.ceiling:
            with ThreadPoolExecutor(2) as pool:
                together.append(mean(pool.map(seconds, [1, 1])))
    if len(results) > 1:
        raise SystemExit("The results differ, so the times do not count.")
    one, two = map(median, zip(*rounds, strict=True))
    print(f"Medians: {one:.1f} s and {two:.1f} s, a gain of {one / two:.2f} with the same results")
    if together:
        print(f"Two separate commands gain {2 * one / median(together):.2f}")


if __name__ == "__main__":
    main()
