"""A grid becomes packs: members that share shapes, in blocks that suit the hardware."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from jaxmlp.config import Config, spell
from jaxmlp.errors import InputError
from jaxmlp.nets.losses import CROSS_ENTROPY, SQUARED
from jaxmlp.nets.network import Network
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.hardware import Capacity
from jaxmlp.training.member import Program
from jaxmlp.training.pack import Pack
from jaxmlp.training.replicas import Replica
from jaxmlp.training.timetable import Timetable

CPU_CACHE = 14 * 2**20  # bytes; on a CPU, a pack that outgrows its cache gains nothing more
CPU_CHUNK_WORK, GPU_CHUNK_WORK = 5e10, 2e13  # operations between two looks at Ctrl-C
MOST_CHUNK_STEPS = 4096
MOST_CHUNK_INDICES = 2**22


def plan(
    corpus: Corpus,
    configs: Sequence[Config],
    replicas: Sequence[Replica],
    network: Network,
    evaluate_every: float | None,
    capacity: Capacity,
) -> list[Pack]:
    """The packs that train `configs`, in the order to start them. Grid order plays no part."""
    wholes = [
        _whole(corpus, group, budgets, replicas, network, evaluate_every)
        for budgets, group in _groups(configs)
    ]
    total = sum(whole.work for whole in wholes)
    cut = [_cut(whole, capacity, whole.work / total) for whole in wholes]
    cut.sort(key=lambda packs: -packs[0].work)
    # Longest first; but one pack of each program leads, so that workers compile side by side.
    return [packs[0] for packs in cut] + [pack for packs in cut for pack in packs[1:]]


def _groups(configs: Sequence[Config]) -> Iterator[tuple[tuple[int, ...], list[Config]]]:
    """Configurations that can share a program, each with its epochs taken out as budgets."""
    budgets = defaultdict(list)
    for config in sorted(set(configs), key=Config.order):
        budgets[replace(config, epochs=None)].append(config.epochs)
    groups = defaultdict(list)
    for c, epochs in budgets.items():
        groups[
            c.hidden, c.batch_size, c.optimizer, c.schedule, c.patience is None, tuple(epochs)
        ].append(c)
    return ((key[-1], group) for key, group in groups.items())  # type: ignore[misc]


def _whole(
    corpus: Corpus,
    configs: list[Config],
    budgets: tuple[int, ...],
    replicas: Sequence[Replica],
    network: Network,
    evaluate_every: float | None,
) -> Pack:
    """A group as one pack, however large."""
    first = configs[0]
    program = Program(
        network.apply,
        network.gradient,
        network.loss or (CROSS_ENTROPY if corpus.classifies else SQUARED),
        corpus.classifies,
        corpus.sizes(first.hidden),
        tuple(sorted({config.activation for config in configs})),
        first.optimizer,
        drops_out=any(config.dropout for config in configs),
        adds_noise=any(config.input_noise for config in configs),
    )
    stops_early = first.patience is not None
    rows = max(len(fold.fitted(stops_early)) for fold in corpus.folds)
    batch = min(rows, first.batch_size) if isinstance(first.batch_size, int) else rows
    timetable = Timetable(
        budgets, math.ceil(rows / batch), first.schedule, 1 if stops_early else evaluate_every
    )
    scored_rows = max(len(fold.scored) for fold in corpus.folds)
    return Pack(program, network, timetable, tuple(configs), tuple(replicas), batch, scored_rows)


def _cut(whole: Pack, capacity: Capacity, share_of_work: float) -> list[Pack]:
    """Equal blocks of a group, so that all of them run one compiled program."""

    def block(shape: tuple[int, int], row: int = 0, column: int = 0) -> Pack:
        replicas, configs = (
            whole.replicas[row : row + shape[0]],
            whole.configs[column : column + shape[1]],
        )
        return replace(whole, replicas=replicas, configs=configs)

    if (needed := block((1, 1)).peak_bytes) > capacity.memory:
        raise too_large(whole.configs[0], needed, capacity.memory)
    cache = max(CPU_CACHE, 16 * whole.batch * whole.program.sizes[0])

    def fits(shape: tuple[int, int]) -> bool:
        pack = block(shape)
        in_cache = capacity.platform != "cpu" or pack.hot_bytes <= cache
        return in_cache and pack.peak_bytes <= capacity.memory / capacity.sharers

    # A small group need not keep every worker busy by itself.
    workers = min(capacity.workers, math.ceil(4 * capacity.workers * share_of_work))

    def duration(shape: tuple[int, int]) -> float:
        """In members' steps. Each replica's batch, and each pack, adds a little."""
        rounds = math.ceil(whole.members / math.prod(shape) / workers)
        return rounds * (math.prod(shape) + 0.3 * shape[0] + 0.3)

    seeds = sum(replica.fold == 0 for replica in whole.replicas)
    heights = [n for n in _divisors(len(whole.replicas)) if seeds % n == 0 or n % seeds == 0]
    shapes = filter(fits, product(heights, _divisors(len(whole.configs))))
    shape = min(shapes, key=duration, default=(1, 1))

    by_work = (CPU_CHUNK_WORK if capacity.platform == "cpu" else GPU_CHUNK_WORK) / block(
        shape
    ).step_work
    by_indices = MOST_CHUNK_INDICES / (shape[0] * whole.batch)
    whole = replace(
        whole,
        chunk_steps=math.ceil(min(by_work, by_indices, MOST_CHUNK_STEPS, whole.timetable.steps)),
    )
    corners = product(
        range(0, len(whole.replicas), shape[0]), range(0, len(whole.configs), shape[1])
    )
    return [block(shape, *corner) for corner in corners]


def too_large(config: Config, needed: int, available: int) -> InputError:
    return InputError(
        f"hidden={spell(config.hidden)} with batch_size={config.batch_size} needs about "
        f"{needed / 1e9:,.1f} GB of memory, and the limit here is {available / 1e9:,.1f} GB. "
        "Use narrower layers, a smaller batch or fewer seeds."
    )


def _divisors(number: int) -> list[int]:
    return [n for n in range(1, number + 1) if number % n == 0]
