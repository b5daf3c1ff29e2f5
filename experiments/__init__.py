"""The two assignments, one module per part. Run each from a clone: `python -m experiments.NAME`."""
