#!/usr/bin/env bash
# Runs one shard of a study in each task of a job array, whose indices must run from 1.
# usage: sbatch --array=1-N shards.sbatch STUDY.toml DIR
# DYNID names the program, if it is not `dynid` on the PATH. A task that is requeued goes on where it stopped.
#SBATCH --job-name=dynid-shard
#SBATCH --output=dynid-%A-%a.log
#SBATCH --cpus-per-task=1
#SBATCH --requeue
set -euo pipefail

exec "${DYNID:-dynid}" run "$1" --out "$2" --threads "${SLURM_CPUS_PER_TASK:-1}" \
    --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_MAX"
