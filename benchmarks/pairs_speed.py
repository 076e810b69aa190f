"""Time the pair functions against the voice features, and measure memory on a long movement.

    python benchmarks/pairs_speed.py EXCERPT

EXCERPT is a folder of stems, with 18 voices for the published figure.
"""

import argparse
import time
import tracemalloc

import numpy as np
from threadpoolctl import threadpool_limits

import mirplug
from mirplug import FRAME_RATE, Measures, Voice


def fastest(work, repeats=3):
    """Return the least CPU time of a few calls, so that imports are not counted."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare_times(analysis):
    plan, stems = analysis.plan, analysis.source.voices.values()
    voices, measures = analysis.voices(), analysis.measures
    minutes = len(voices[0].pitch) / FRAME_RATE / 60
    listening = fastest(lambda: [mirplug.featurize({"audio": s}, plan.featurizers) for s in stems])
    print(f"{len(voices)} voices, {len(measures)} measures; CPU seconds a minute of music")
    total = 0
    for function in plan.pair_functions:
        seconds = fastest(lambda function=function: function.ensemble(voices, measures))
        print(f"  {function.provides[0]:24}{seconds / minutes:.4f}")
        total += seconds
    print(f"pair features {total / minutes:.3f}, voice features {listening / minutes:.3f}")
    print(f"ratio {total / listening:.3f}")


def long_movement(analysis, stems=30, minutes=20):
    frames, heard = round(minutes * 60 * FRAME_RATE), analysis.voices()
    voices = [
        Voice({name: np.resize(x, (frames, *x.shape[1:])) for name, x in voice.items()})
        for voice in (heard[stem % len(heard)] for stem in range(stems))
    ]
    edges = np.arange(0, minutes * 60 + 1, 1.5)
    measures = Measures(edges=edges, numbers=np.arange(1, len(edges)))
    start = time.process_time()
    tracemalloc.start()
    tables = [function.ensemble(voices, measures) for function in analysis.plan.pair_functions]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{stems} stems of {minutes} minutes: {time.process_time() - start:.1f} CPU s, at most "
        f"{peak / 1e6:.0f} MB, of which results {sum(t.values.nbytes for t in tables) / 1e6:.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("excerpt")
    with threadpool_limits(1):
        analysis = mirplug.analyse("blend_svm", parser.parse_args().excerpt)
        compare_times(analysis)
        long_movement(analysis)
