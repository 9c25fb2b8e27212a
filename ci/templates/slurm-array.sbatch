#!/usr/bin/env bash
# Checks a corpus as a Slurm job array, one shard a task. No GPU is needed.
# Install the wheel, or unpack the tarball, where the nodes see it, and put its bin folder on PATH.
#
#   job=$(sbatch --parsable slurm-array.sbatch CAPTURES [FLAGS OF check...])
#   sbatch --wait --dependency="afterany:$job" --output "oracle-$job.txt" \
#       --wrap "rocprof-oracle merge oracle-$job/shard-*.json --report-html oracle-$job/report.html"
#
# The second command exits with the verdict, and oracle-$job.txt has the findings. `afterany` has the
# merge run, and fail, even when a task was lost. This script sets --jobs, --shard and --report-json.
#
#SBATCH --job-name=rocprof-oracle
#SBATCH --array=1-8
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=00:30:00
set -euo pipefail

captures=${1:?give the folder of captures}
step=${SLURM_ARRAY_TASK_STEP:-1}
if (((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN) / step + 1 != SLURM_ARRAY_TASK_COUNT)); then
    echo "--array must be one range, such as 1-8 or 0-30:2" >&2
    exit 2
fi
shard=$(((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN) / step + 1))
reports=oracle-$SLURM_ARRAY_JOB_ID
mkdir -p "$reports"

exec rocprof-oracle check "$captures" "${@:2}" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --shard "$shard/$SLURM_ARRAY_TASK_COUNT" --report-json "$reports/shard-$shard.json"
