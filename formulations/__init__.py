"""The problems, each with its only scorer, and their linearisations and reductions."""
