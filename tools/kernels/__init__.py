"""Turns the variant list and the tuning tables into compiled kernels, for the build and the tuner."""
