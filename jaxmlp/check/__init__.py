"""Checking hand-derived gradients: update rules in a file, or a Python function.

    language/   text to equations, for network files and rule files alike
    unroll      equations to one `circuit` of scalar operations, by `tensors` and `functions`
    network     the `declarations`, the forward pass and its true derivatives; see also `catalogue`
    answer      which lines of a rule file are rules; `remarks` accounts for the others
    evidence    right or wrong, by numbers (`sample`), algebra (`prove`) and JAX (`autodiff`);
                `blind_spots` are what numbers cannot show
    diagnose    which of the `slips` it is; `repairs` and `mistakes` find the line to blame
    judge       joins these for one file, and `gradebook` for a class

`gradient` checks a function instead, and needs none of them.
"""
