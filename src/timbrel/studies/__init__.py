"""One module an experiment: data in, tidy tables out."""
