"""Simulations that check what the intervals and cuts promise: ``make coverage``."""
