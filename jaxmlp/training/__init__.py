"""Training many networks at once.

A *member* is one configuration trained on one *replica*: a seed and a fold. A *pack* is the members
that one compiled *program* trains together, a block of replicas by configurations. Packs are only
scheduling: what is asked for, kept and stored is members.

    members     replicas, members, and what is kept of a trained one
    buffers     how parameters lie in memory while they train
    optimizers  Adam, SGD and Muon, as Optax transformations
    program     what is fixed at compilation, and one member's step
    loop        steps and evaluations for a whole pack: the one training loop
    schedule    what happens at which step: rates, evaluations, budgets
    folds       the encoded rows, and which of them each fold uses
    hardware    the devices, cores and memory at hand
    pack        a pack and its costs
    sharing     which configurations share a program
    packing     members become packs that fit the hardware
    batches     the rows of each step, and those to evaluate on
    arguments   a pack as the arrays that the loop takes
    conclusion  a pack's state becomes its members' outcomes
    driver      one pack from first weights to outcomes, chunk by chunk
    executors   packs run on this machine's devices, or on a Dask `cluster`
    store       outcomes and checkpoints on disk
    trainer     all of the above behind one call
"""
