# The workflow holds its own lock, which the system frees when a run is killed.
nolock: true
rerun-incomplete: true
scheduler: greedy
quiet: [rules, host]
