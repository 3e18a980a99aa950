"""The benchmark behind the figures in the docs."""
