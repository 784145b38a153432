#!/bin/sh
# sbatch run.sbatch [OPTION...]: one live run on the job's nodes. The options go to `dve run`.
# Half of the nodes get the servers, the others the bots.
#SBATCH --job-name=dve
#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --time=10

# With exec, scancel's signal reaches dve, which keeps what was measured.
exec dve run --launcher slurm --out "dve-$SLURM_JOB_ID" "$@"
