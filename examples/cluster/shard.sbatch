#!/usr/bin/env bash
# One task of a Slurm job array: the shard that has the task's number.
#
# usage: sbatch --array=1-N shard.sbatch N DIR COMMAND [ARG...]
# A task that was stopped goes on where it was when it runs again, as with --array=K.
#SBATCH --job-name=drec
#SBATCH --requeue
set -euo pipefail
count=$1 folder=$2 command=$3
shift 3
shard=$SLURM_ARRAY_TASK_ID

# 1 means that it found something, which is no failure of the job.
"${DREC:-drec}" "$command" --shard "$shard/$count" -o "$folder/shard.$shard" \
  -j "${SLURM_CPUS_PER_TASK:-1}" "$@" || (($? == 1))
