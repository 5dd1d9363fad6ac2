"""Time ArviZ on a file of doubles; print the seconds, greatest R-hat and least ESS."""

import json
import sys
import time

import arviz
import numpy as np


def main() -> None:
    path, *shape = sys.argv[1:]
    values = np.fromfile(path, dtype="<f8").reshape([int(size) for size in shape])
    draws = arviz.convert_to_dataset(values)
    start = time.perf_counter()
    rhat = arviz.rhat(draws)["x"]
    sizes = [arviz.ess(draws, method=method)["x"] for method in ("bulk", "tail")]
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, float(rhat.max()), float(np.min(sizes))]))


if __name__ == "__main__":
    main()
