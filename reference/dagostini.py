"""Prints PyUnfold's estimate, as JSON, for the JSON argument [counts, response rows, iterations]."""

import json
import sys

import numpy as np
from pyunfold import iterative_unfold

counts, rows, iterations = json.loads(sys.argv[1])
response = np.array(rows)
efficiencies = response.sum(axis=0)
result = iterative_unfold(
    data=counts,
    data_err=np.sqrt(counts),
    response=response,
    response_err=1e-6 * response,
    efficiencies=efficiencies,
    efficiencies_err=1e-6 * efficiencies,
    ts_stopping=0,
    max_iter=iterations,
)
print(json.dumps(list(result["unfolded"])))
