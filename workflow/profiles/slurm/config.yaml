# Needs snakemake-executor-plugin-slurm, and a file system that the nodes share.
executor: slurm
jobs: 200
keep-going: true
rerun-incomplete: true
latency-wait: 60
default-resources:   # add your site's slurm_account and slurm_partition
  mem_mb: 1000
  runtime: 60   # minutes
set-threads:
  limits: 4
