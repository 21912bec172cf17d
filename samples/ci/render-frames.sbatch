#!/bin/sh
# Renders an animation as a Slurm array job. The files are those that one machine would write.
#
# Usage: sbatch render-frames.sbatch SCENE FRAME_COUNT [more arguments for shale render]
#
#SBATCH --job-name=shale
#SBATCH --array=0-7
set -eu
scene=$1 count=$2
shift 2

task=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))
first=$((task * count / SLURM_ARRAY_TASK_COUNT))
last=$(((task + 1) * count / SLURM_ARRAY_TASK_COUNT - 1))
[ "$first" -le "$last" ] || exit 0

mkdir -p frames
exec shale render "$scene" --frames "$first:$last" -o frames/%05d.png "$@"
