"""What a second core gains, from an empty cache, beside the most that this machine allows.

    python benchmarks/cores.py COMMAND RECIPE DATA [--rounds 3]

COMMAND is `run`, `features`, or `predict` with a run folder for RECIPE. Each round times
`--jobs 1`, `--jobs 2`, and two separate commands with `--jobs 1` at once. Cores share memory and
caches, so even those gain less than twice.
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
    options = parser.parse_args()
    results, rounds = set(), []

    def seconds(jobs):
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            data = [options.data] if options.command == "predict" else ["--data", options.data]
            command = [options.command, options.recipe, *data, "--out", out]
            cost = mirplug(*command, "--jobs", jobs, cache=Path(scratch, "cache"))
            results.add((out / RESULTS[options.command]).read_bytes())
        return cost.seconds

    for _ in range(options.rounds):
        with ThreadPoolExecutor(2) as pool:
            rounds.append((seconds(1), seconds(2), mean(pool.map(seconds, [1, 1]))))
        print("--jobs 1: {:.1f} s, --jobs 2: {:.1f} s, two at once: {:.1f} s".format(*rounds[-1]))
    if len(results) > 1:
        raise SystemExit("The results differ, so the times do not count.")
    one, two, both = map(median, zip(*rounds, strict=True))
    print(f"Medians: {one:.1f} s and {two:.1f} s, a gain of {one / two:.2f} with the same results")
    print(f"Two separate commands gain {2 * one / both:.2f}")


if __name__ == "__main__":
    main()
