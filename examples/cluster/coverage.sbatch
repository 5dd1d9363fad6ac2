#!/bin/sh
# One shard of a coverage study for each task of a Slurm job array, numbered from 1:
#
#   sbatch --wait --array=1-8 coverage.sbatch 8 model.toml --true rate=2.5 --experiments 100000
#   bayes coverage --merge shards/*.json
#
# The first argument is the number of shards, and the rest go to `bayes coverage`. To repeat lost
# shards, submit the same command with only their numbers, as in --array=3,7.
#SBATCH --job-name=bayes-coverage
#SBATCH --output=coverage-%A-%a.log
set -eu
parts=$1
shift
exec "${BAYES:-bayes}" coverage "$@" --threads "${SLURM_CPUS_PER_TASK:-1}" \
    --shard "$SLURM_ARRAY_TASK_ID/$parts" --output "shards/$SLURM_ARRAY_TASK_ID-of-$parts.json"
