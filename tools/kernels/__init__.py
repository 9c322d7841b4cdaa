"""Turns the variant list into compiled kernels and their dispatch tables, for the build."""
