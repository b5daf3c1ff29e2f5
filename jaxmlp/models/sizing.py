"""The batch size and training length that suit a number of rows."""

import math
from dataclasses import replace

from jaxmlp.config import Config

SMALLEST_BATCH, LARGEST_BATCH = 32, 1024
STEPS = 1500
FEWEST_EPOCHS = 8


def suited(config: Config, rows: int) -> Config:
    """`config` with whichever of the two it leaves open filled in."""
    near_root = 2 ** round(math.log2(rows) / 2)
    batch = config.batch_size or min(max(near_root, SMALLEST_BATCH), LARGEST_BATCH)
    steps_per_epoch = 1 if batch == "full" else math.ceil(rows / batch)
    epochs = config.epochs or max(FEWEST_EPOCHS, math.ceil(STEPS / steps_per_epoch))
    return replace(config, batch_size=batch, epochs=epochs)
