# The study on databases that anyone may download:  timbrel study --configfile config/open.yaml
#
# It downloads about 7.6 GB into data/ and needs about 17 GB of free disk space to unpack them.
# It says so before it starts; add -n to see only that.
# If you already have one of these, give its directory as `path` and nothing is fetched.
results_dir: results-open
databases:
  - {name: tinysol, path: data/tinysol, download: tinysol, shareable: true}
  - {name: iowa, path: data/iowa, download: iowa, shareable: true}
  - {name: philharmonia, path: data/philharmonia, download: philharmonia}
  - {name: vsco2, path: data/vsco2, download: vsco2, shareable: true}

# For solos, uncomment these two lines: a 7.4 GB download, 19 GB to unpack.
# solos:
#   - {name: medley, path: data/medley-solos-db, download: medley, shareable: true}

# For duets and mixes, uncomment these two lines: a 12.1 GB download, 28 GB to unpack.
# ensembles:
#   - {name: urmp, path: data/urmp, download: urmp, shareable: true}
