"""Checking hand-derived gradients: update rules in a file, or a Python function.

A rule file goes through `parse` (text to equations), `unroll` (equations to one circuit of scalar
operations), `prove` (exact algebra), `compare` (numbers, against jax.grad) and `diagnose` (the
slip). `judge` joins these. `gradient` checks a function instead, and needs none of them.
"""
