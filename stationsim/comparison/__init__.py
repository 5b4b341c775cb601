"""Comparing the model with measured crowds, and fitting it to them."""
