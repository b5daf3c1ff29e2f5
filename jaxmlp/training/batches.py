"""Which rows a pack trains on at each step, and which it is evaluated on."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from jaxmlp.nets.inference import BLOCK
from jaxmlp.training.folds import EncodedFolds
from jaxmlp.training.loop import Batches, Monitors
from jaxmlp.training.members import padded
from jaxmlp.training.pack import Pack
from jaxmlp.training.program import EncodedRows
from jaxmlp.training.schedule import Chunk

SHARED_BYTES = 2**26  # of shuffled epochs, kept for the other packs on the same replicas
# Room for more than is watched, so that a search and its refit take arrays of the same shapes.
SPARE_SETS, SPARE_BLOCKS = 3, 16


def batch_sampler(pack: Pack, encoded: EncodedFolds) -> Callable[[Chunk], Batches]:
    """A function from a chunk to its batches, each row with its share of the batch's loss."""
    rows = [fold.fitted(pack.program.stops_early) for fold in encoded.folds]
    steps = pack.schedule.steps_per_epoch
    if steps == 1:
        indices = _by_replica(pack, [padded(own, pack.batch)[None] for own in rows])
        everything = _averaging(encoded.rows, indices)
        return lambda chunk: everything

    @lru_cache(maxsize=1)  # a chunk often begins in the epoch where the last one ended
    def epoch(number: int) -> Batches:
        key = pack.replicas, pack.batch, pack.program.stops_early, number
        if (batches := encoded.shuffled.get(key)) is None:
            dealt = [r.batches(number, rows[r.fold], steps, pack.batch) for r in pack.replicas]
            batches = _averaging(encoded.rows, np.stack(dealt)[:, None])
            if (len(encoded.shuffled) + 1) * sum(a.nbytes for a in batches) <= SHARED_BYTES:
                encoded.shuffled[key] = batches
        return batches

    def sample(chunk: Chunk) -> Batches:
        blank = partial(np.zeros, (len(pack.replicas), 1, pack.chunk_steps, pack.batch))
        batches = Batches(blank(np.int32), blank(encoded.rows.y.dtype), blank(np.float32))
        for number in range(chunk.start // steps, math.ceil(chunk.stop / steps)):
            first = number * steps
            start, stop = max(chunk.start, first), min(chunk.stop, first + steps)
            for place, source in zip(batches, epoch(number), strict=True):
                taken = source[:, :, start - first : stop - first]
                place[:, :, start - chunk.start : stop - chunk.start] = taken
        return batches

    return sample


def monitors_of(pack: Pack, encoded: EncodedFolds) -> Monitors:
    """Each watched set in whole blocks, as many as its largest fold needs."""
    watched = [list(fold.watched(pack.program.stops_early).values()) for fold in encoded.folds]
    rows = max(len(fold.train) + len(fold.held_out) for fold in encoded.folds)
    block = min(BLOCK // 2, 16 * math.ceil(rows / 5 / 16))  # a fifth is often what is held out
    counts = -(-np.max([[len(own) for own in sets] for sets in watched], axis=0) // block)
    room = SPARE_BLOCKS * math.ceil(counts.sum() / SPARE_BLOCKS)
    owners = np.zeros((room, max(len(counts), SPARE_SETS)), bool)
    owners[: counts.sum(), -len(counts) :] = np.eye(len(counts)).repeat(counts, axis=0)

    def blocks_of(sets: list[np.ndarray]) -> np.ndarray:
        whole = [padded(own, count * block) for own, count in zip(sets, counts, strict=True)]
        return padded(np.concatenate(whole), room * block).reshape(room, block)

    blocks = _looked_up(encoded.rows, _by_replica(pack, list(map(blocks_of, watched))))
    totals = blocks.weights.sum(axis=-1) @ owners @ owners.T  # of each block's set
    shares = blocks.weights / np.where(owners.any(axis=1), totals, 1)[..., None]
    return Monitors(blocks._replace(weights=shares), owners, np.int32(counts.sum()))


def _averaging(rows: EncodedRows, indices: np.ndarray) -> Batches:
    batches = _looked_up(rows, indices)
    counts = np.maximum((indices >= 0).sum(axis=-1, keepdims=True, dtype=np.float32), 1)
    return batches._replace(weights=batches.weights / counts)


def _looked_up(rows: EncodedRows, indices: np.ndarray) -> Batches:
    """An index of −1 is padding: the batch's first row again, as batch statistics see it too."""
    is_real = indices >= 0
    chosen = np.where(is_real, indices, indices[..., :1])
    return Batches(chosen, rows.y.take(chosen), rows.weights.take(chosen) * is_real)


def _by_replica(pack: Pack, by_fold: list[np.ndarray]) -> np.ndarray:
    """(replicas, 1, ...); or, where they are all on one fold, its array once for all of them."""
    folds = [replica.fold for replica in pack.replicas]
    own = [by_fold[fold] for fold in folds] if len(set(folds)) > 1 else [by_fold[folds[0]]]
    return np.stack(own)[:, None]
