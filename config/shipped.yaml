# What the model of `timbrel identify` learns from; docs/model-card.md gives the command.
# The rule uses only the `urmp` solos: the terms of the others do not allow more.
results_dir: results-shipped
databases:
  - {name: sol, path: ../shared/corpus/notes/sol}
  - {name: iowa, path: ../shared/corpus/notes/iowa}
  - {name: philharmonia, path: ../shared/corpus/notes/philharmonia}
  - {name: vsco2, path: ../shared/corpus/notes/vsco2}
  - {name: karoryfer, path: ../shared/corpus/notes/karoryfer}
  - {name: fluidr3, path: ../shared/corpus/notes/fluidr3}
  - {name: generaluser, path: ../shared/corpus/notes/generaluser}
  - {name: tonejs, path: ~/.cache/timbrel/starter-2/notes/tonejs, download: starter}
solos:
  - {name: solos, path: ../shared/corpus/solos}
robust_study: {copies: 12}
