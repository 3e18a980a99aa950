"""From finished runs to tables, as DataFrames."""
