"""Run planned jobs in isolated processes, on local cores or Dask, and keep each result."""
