"""Networks as pure functions.

Rows are the last axis throughout: inputs are (features, rows), weights (outputs, inputs), and a
layer is `weight @ x + bias`. On a CPU that layout keeps the vector units full for narrow layers.
"""
