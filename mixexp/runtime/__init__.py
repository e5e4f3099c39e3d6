"""Progress, cancelling, workers and BLAS. None of it changes a result."""
