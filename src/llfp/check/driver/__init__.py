"""From files, folders and pipelines to pairs of functions, and from their results to baselines."""
