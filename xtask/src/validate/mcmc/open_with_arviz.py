"""Open a folder of Stan CSV with ArviZ 0.x or 1.x; print each mean and bulk ESS."""

import json
import sys
from pathlib import Path

import arviz
import numpy as np


def main() -> None:
    generation, folder = sys.argv[1:]
    if arviz.__version__.split(".")[0] != generation:
        sys.exit(f"found ArviZ {arviz.__version__}, not {generation}.x")
    if generation == "0":
        data = arviz.from_cmdstan(sorted(map(str, Path(folder).glob("*.csv"))))
    else:
        import cmdstanpy

        data = arviz.from_cmdstanpy(cmdstanpy.from_output_files(folder))
    means = data.posterior.mean(("chain", "draw"))
    sizes = arviz.ess(data, method="bulk")
    found = {}
    for name, mean in means.data_vars.items():
        for index in np.ndindex(mean.shape):
            label = f"{name}[{','.join(map(str, index))}]" if index else name
            found[label] = [float(mean[index]), float(sizes[name][index])]
    print(json.dumps(found))


if __name__ == "__main__":
    main()
