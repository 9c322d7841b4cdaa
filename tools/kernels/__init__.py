"""Compiles kernels from the variant list and the tuning tables, for the build and the tuner."""
