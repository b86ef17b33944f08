# timbrel study --workflow-profile slurm
executor: slurm
jobs: 100
slurm-init-seconds-before-status-checks: 5
latency-wait: 60
retries: 2  # a job that the cluster kills runs again, with more
# With room above the largest jobs' logs: 1.0 GB and 5 minutes on 2,400 notes and 130 solos;
# 1.6 GB and 2 minutes on 100,000 notes, whose descriptors are 210 MB.
default-resources:
  mem_mb: attempt * (2000 + int(8 * input.size_mb))
  runtime: attempt * (15 + int(input.size_mb))
nolock: true
rerun-incomplete: true
scheduler: greedy
quiet: [rules, host]
