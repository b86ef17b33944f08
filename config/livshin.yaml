# Livshin's five-database study, for those who own the databases:
#   timbrel study --configfile config/livshin.yaml
#
# Point each path at your copy. The last three are commercial and their layouts are not public, so
# names are looked for anywhere in their paths. To see and correct what is found, run
# `timbrel index FOLDER` and edit the index.csv that it writes, which is then used instead.
#
# The papers used parts of these databases (1323, 2440, 85, 262 and 271 notes) and do not list the
# files. Add `same_as_published: true` to an entry only if you have the same selection.
results_dir: results-livshin
databases:
  - {name: sol, path: data/sol}
  - {name: iowa, path: data/iowa}
  - {name: mcgill, path: data/mcgill, format: paths}
  - {name: prosonus, path: data/prosonus, format: paths}
  - {name: vitus, path: data/vitus, format: paths}
classifiers: [lda_knn, knn, gauss, lvq, bp80, bp100x2]
rounds: 50
note_study: {focus: sol, contaminate_focus: true}
