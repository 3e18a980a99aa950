"""Ontology, annotation, networks, identifiers, file readers and statistics."""
