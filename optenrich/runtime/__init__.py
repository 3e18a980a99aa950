"""Plumbing that every layer shares: the clock, compilation, progress and worker processes."""
