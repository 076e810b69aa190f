"""Time each command on one collection, cold and warm, and `--jobs 2` against `--jobs 1`.

python benchmarks/commands.py RECIPE DATA INPUT
"""

import argparse
import tempfile
from pathlib import Path

from measuring import mirplug


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("recipe", "data", "input"):
        parser.add_argument(name)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, recipe = Path(folder), [options.recipe, "--data", options.data]

        def show(label, *arguments, cache="two", out=None):
            output = ["--out", scratch / out] if out else []
            cost = mirplug(*arguments, *output, cache=scratch / "caches" / cache)
            print(f"{label:28} {cost}", flush=True)
            return cost

        show("--help", "--help")
        show("list", "list")
        show("check", "check", *recipe)
        one = show("run, cold, --jobs 1", "run", *recipe, "--jobs", 1, cache="one", out="one")
        two = show("run, cold, --jobs 2", "run", *recipe, "--jobs", 2, out="two")
        results = {(scratch / run / "predictions.csv").read_bytes() for run in ("one", "two")}
        if len(results) > 1:
            raise SystemExit("The results differ, so the times do not count.")
        print(f"--jobs 2 is {one.seconds / two.seconds:.2f} times as fast, with the same results")
        show("run, warm", "run", *recipe, out="warm")
        show("predict one, cold", "predict", scratch / "two", options.input, cache="three")
        show(
            "the same, with its report",
            "predict",
            scratch / "two",
            options.input,
            cache="four",
            out="p",
        )
        show("features, warm", "features", *recipe, out="features")
        show("compare", "compare", scratch / "one", scratch / "two")
        show("audit, warm", "audit", options.data)


if __name__ == "__main__":
    main()
