"""Running work that may overrun or crash, in forked processes or on a Dask cluster."""
