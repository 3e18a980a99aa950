"""The experiments of the NetGen and GOMA papers, as analyses of a study's runs."""
