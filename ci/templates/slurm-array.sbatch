#!/usr/bin/env bash
# Checks a corpus as a Slurm job array, one shard a task. No GPU is needed.
#
#   job=$(sbatch --parsable slurm-array.sbatch CAPTURES [FLAGS OF check...])
#   sbatch --wait --dependency="afterany:$job" \
#       --wrap "rocprof-oracle merge oracle-$job/shard-*.json --report-html oracle-$job/report.html"
#
# `afterany` has the merge run, and fail, even when a task was lost.
#
#SBATCH --job-name=rocprof-oracle
#SBATCH --array=1-8
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=00:30:00
set -euo pipefail

captures=${1:?give the folder of captures}
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))
reports=oracle-$SLURM_ARRAY_JOB_ID
mkdir -p "$reports"

exec rocprof-oracle check "$captures" "${@:2}" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --shard "$shard/$SLURM_ARRAY_TASK_COUNT" --report-json "$reports/shard-$shard.json"
