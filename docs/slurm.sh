#!/bin/bash
# A recipe as a Slurm job array. From the project's folder:
#
#   export CAP_HOME=/shared/cap HF_HOME=/shared/hub
#   first=$(sbatch --parsable docs/slurm.sh paper)
#   sbatch --dependency=afterany:$first docs/slurm.sh paper
#
# The second round sweeps the models that the first fine-tuned, and finishes what was cut short.
#
#SBATCH --job-name=cap
#SBATCH --array=1-8
#SBATCH --gpus=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=64G
#SBATCH --time=12:00:00

JOBS=8  # as in --array; fixed, so that one job can be submitted again by itself
exec "${PYTHON:-.venv/bin/python}" -m precompute remake "$@" \
    --shard "$SLURM_ARRAY_TASK_ID/$JOBS"
