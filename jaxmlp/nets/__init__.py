"""Networks as pure functions.

Rows are the last axis throughout: inputs are (features, rows), weights (outputs, inputs), and a
layer is `weight @ x + bias`. On a CPU that layout keeps the vector units full for narrow layers.

    activations, losses   each function with its hand-written derivative
    noise                 the random numbers behind dropout and input noise
    parameters            parameter trees, and first values that NumPy draws
    products, processor   a layer's matrix product; what the processor can multiply
    layers, embedding     the Flax layers of the built-in network
    mlp                   the built-in network
    network, backprop     a user's own functions; backpropagation by hand
    architecture          any of these, or a user's Flax module, as `initial` and `apply`
    hyperparameters       the traced axes, as a program takes them
    outputs               between a network's outputs and a user's units
    compiling, cache      programs, compiled once and kept on disk
    inference             trained members over many rows
"""
