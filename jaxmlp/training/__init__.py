"""Training many networks at once.

A *member* is one configuration trained from one seed on one fold. A *pack* is the members that one
compiled program trains together: a block of *replicas* (seed and fold) by configurations.

    member      what one member computes from a batch
    loop        one member's steps and evaluations: pure, and vmapped over a pack
    noise       the random numbers behind dropout and input noise
    timetable   what happens at which step: rates, evaluations, budgets
    replicas    what a seed decides
    corpus      the encoded rows, and which of them each fold uses
    hardware    the devices, cores and memory at hand
    packing     a grid becomes packs that fit the hardware
    arguments   a pack as the arrays that the loop takes
    driver      one pack from first weights to outcome, chunk by chunk
    outcome     what is kept of a trained pack
    executors   packs run on this machine's devices, or on a Dask cluster
    store       finished packs and checkpoints on disk
    trainer     all of the above behind one call
"""
