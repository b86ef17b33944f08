"""What joins Snakemake to the package: running a job, and guarding the results."""
