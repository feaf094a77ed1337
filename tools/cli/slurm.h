/* Spreads a sweep over a Slurm cluster: a job array of shards, then a job that merges them. */
#pragma once

#include "tools/cli/command.h"
#include "tools/input/scenario/plan.h"

/* Writes the jobs' scripts in a folder beside --db, and hands them to sbatch. Does not wait. */
bool slurm_submit(const Arguments *arguments, Plan *plan, Error *error);
