"""Samples, cuts, checks and verdicts put into sentences."""
