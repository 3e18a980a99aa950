"""From a gene list to a result that explains itself."""
