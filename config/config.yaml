# The study that runs by default. While no data is named, it uses the starter data.
# README.md, beside this file, explains every key.
#
# databases:
#   - {name: mine, path: sounds/mine}
#   - {name: theirs, path: sounds/theirs}
results_dir: results
