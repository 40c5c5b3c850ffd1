#!/usr/bin/env bash
# Gathers a study's shards, runs any trial that they left undone, and writes the tables and the report.
# usage: sbatch --dependency=afterany:ARRAY_JOB gather.sbatch STUDY.toml DIR
# DYNID names the program, if it is not `dynid` on the PATH.
#SBATCH --job-name=dynid-gather
#SBATCH --output=dynid-%j.log
#SBATCH --cpus-per-task=1
set -euo pipefail

exec "${DYNID:-dynid}" run "$1" --out "$2" --threads "${SLURM_CPUS_PER_TASK:-1}"
