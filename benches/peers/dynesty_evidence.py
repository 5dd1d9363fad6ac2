"""Runs dynesty on a job of the evidence suite, with a seed. Prints its CPU seconds and quoted error."""

import sys
import time

import numpy as np
from dynesty import NestedSampler
from numpy.typing import NDArray

folded = sys.argv[1] == "two-modes"
dimension = 2 if folded else 5
constant = -dimension * np.log(0.5 * np.sqrt(2 * np.pi))


def ln_likelihood(point: NDArray[np.float64]) -> float:
    misses = point - 4
    if folded:
        misses[0] = abs(point[0]) - 4
    return float(constant - 2 * misses @ misses)


def from_cube(cube: NDArray[np.float64]) -> NDArray[np.float64]:
    return 20 * cube - 10


start = time.process_time()
sampler = NestedSampler(
    ln_likelihood, from_cube, dimension, rstate=np.random.default_rng(int(sys.argv[2]))
)
sampler.run_nested(print_progress=False)
print(time.process_time() - start, sampler.results.logzerr[-1])
