"""Instances, optimality-gap studies and the speed benchmark."""
