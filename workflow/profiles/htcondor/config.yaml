# Needs snakemake-executor-plugin-htcondor, and a file system that the nodes share.
executor: htcondor
jobs: 200
keep-going: true
rerun-incomplete: true
latency-wait: 60
default-resources:
  getenv: true   # so that jobs find tagcast, Snakemake and TAGCAST_PATH
  request_memory: 1GB
  request_disk: 1GB
set-threads:
  limits: 4
