"""Distances from kernels."""
