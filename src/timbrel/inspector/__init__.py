"""The inspector: a Bokeh application in which to browse and play the mistakes of a study."""
