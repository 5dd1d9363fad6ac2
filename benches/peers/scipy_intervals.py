"""Times SciPy on central 95% intervals for the bins in a file of `passed total` rows.

Prints the seconds, then the sum of the intervals' widths.
"""

import sys
import time

import numpy as np
from scipy.stats import beta

passed, total = np.loadtxt(sys.argv[1], unpack=True)
a, b = passed + 0.5, total - passed + 0.5
start = time.perf_counter()
low, high = beta.ppf(0.025, a, b), beta.ppf(0.975, a, b)
print(time.perf_counter() - start, (high - low).sum())
