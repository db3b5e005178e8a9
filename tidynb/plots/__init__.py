"""Charts. Each is a plotnine `ggplot` that can be added to."""
