"""Members become packs: blocks that share a program and a schedule, and suit the hardware."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal, NamedTuple

from jaxmlp.config import Config, Role, axes_with, spell, without
from jaxmlp.errors import InputError
from jaxmlp.training.folds import Folds, Variant
from jaxmlp.training.hardware import Capacity
from jaxmlp.training.members import Member, Replica, Snapshot
from jaxmlp.training.pack import Pack
from jaxmlp.training.program import Program
from jaxmlp.training.schedule import Schedule
from jaxmlp.training.sharing import compile_work

CPU_CHUNK_WORK, GPU_CHUNK_WORK = 5e10, 2e13  # operations between two looks at Ctrl-C
MOST_CHUNK_STEPS, MOST_GPU_CHUNK_STEPS = 512, 4096
MOST_CHUNK_INDICES = 2**22
Compiled = tuple[Program, tuple[int, int]]  # a program, and the shape of its packs


@dataclass(frozen=True)
class Request:
    """How members are to be trained, and what is to be kept of them."""

    evaluate_every: float | None = None
    keeps_weights: bool = False
    keeps_fork: bool = False
    kept_rows: int = 0
    # The least that a later stage may train. A larger CPU pack would have it compile again.
    piece: Literal["any", "configuration", "member"] = "any"
    snapshots: Mapping[Member, Snapshot] = field(default_factory=dict)  # by member, without epochs


class Run(NamedTuple):
    """One pass through a schedule."""

    program: Program
    resumes: int
    budgets: tuple[int, ...] = ()


class Block(NamedTuple):
    replicas: int
    configs: int


def plan(
    folds: Folds,
    members: Iterable[Member],
    programs: Mapping[Config, Program],
    request: Request,
    capacity: Capacity,
    compiled: Container[Compiled] = (),
) -> list[Pack]:
    """The packs that train `members`, in the order to start them. Grid order plays no part.

    `compiled` is what the earlier stages have compiled.
    """
    by_program = defaultdict(list)
    for whole in _wholes(folds, members, programs, request):
        by_program[whole.program].append(whole)
    work = {program: sum(w.work for w in wholes) for program, wholes in by_program.items()}
    cut = []
    for program, wholes in by_program.items():
        share = work[program] / sum(work.values())
        block = _best_block(wholes, capacity, share, request, compiled)
        packs = [pack for whole in wholes for pack in _cut(whole, block, capacity, request)]
        cut.append(sorted(packs, key=lambda pack: -pack.work))
    cut.sort(key=lambda packs: -packs[0].work)
    # Longest first; but one pack of each program leads, so that workers compile side by side.
    rest = [pack for packs in cut for pack in packs[1:]]
    return [packs[0] for packs in cut] + sorted(rest, key=lambda pack: -pack.work)


def _wholes(
    folds: Folds, members: Iterable[Member], programs: Mapping[Config, Program], request: Request
) -> Iterator[Pack]:
    """The largest packs there could be. Budgets of one configuration and replica are one run."""
    budgets: dict[tuple[Config, Replica, Run], list[int]] = defaultdict(list)
    for config, replica in members:
        base, epochs = without(config, ("epochs",)), config.epochs or 1
        snapshot = request.snapshots.get(Member(base, replica))
        resumes = snapshot.epochs if snapshot and snapshot.epochs < epochs else 0
        budgets[base, replica, Run(programs[config], resumes)].append(epochs)
    replicas = defaultdict(list)
    for (base, replica, run), listed in budgets.items():
        replicas[base, run._replace(budgets=tuple(sorted(listed)))].append(replica)
    groups = defaultdict(list)
    for base, run in sorted(replicas, key=lambda key: (key[0].order(), key[1][1:])):
        feed = tuple(getattr(base, name) for name in axes_with(Role.FEED))
        groups[run, tuple(sorted(replicas[base, run])), feed].append(base)

    for ((program, resumes, listed_budgets), shared, _), configs in groups.items():
        first, stops_early = configs[0], program.stops_early
        encoded = folds.encoded(Variant.of(first))
        rows = max(len(fold.train) - stops_early * len(fold.stopping) for fold in encoded.folds)
        batch = min(rows, first.batch_size) if isinstance(first.batch_size, int) else rows
        every = 1 if stops_early else request.evaluate_every
        steps = math.ceil(rows / batch)
        schedule = Schedule(
            listed_budgets, steps, first.schedule, every, resumes, request.keeps_fork
        )
        held_out = max(map(len, folds.held_out))
        yield Pack(program, schedule, tuple(configs), shared, batch, held_out)


def _best_block(
    wholes: Sequence[Pack],
    capacity: Capacity,
    share_of_work: float,
    request: Request,
    compiled: Container[Compiled],
) -> Block:
    """One size for all the packs of a program, so that it compiles once."""
    first, on_cpu = wholes[0], capacity.platform == "cpu"
    if (needed := _part(first, Block(1, 1)).peak_bytes) > capacity.memory:
        raise too_large(first.configs[0], needed, capacity.memory)

    def fits(block: Block) -> bool:
        pack = _part(first, block)
        in_cache = not on_cpu or pack.share_of_cache <= 1
        return in_cache and pack.peak_bytes <= capacity.memory / capacity.sharers

    # A small program need not keep every worker busy by itself.
    workers = min(capacity.workers, math.ceil(4 * capacity.workers * share_of_work))
    members = sum(whole.size for whole in wholes)
    steps = sum(whole.size * whole.schedule.steps for whole in wholes) / members
    seeds = sum(replica.fold == first.replicas[0].fold for replica in first.replicas)
    piece = request.piece if on_cpu else "any"

    def duration(block: Block) -> float:
        """In operations. The more work a program has, the likelier a later stage needs it."""
        rounds = math.ceil(members / math.prod(block) / workers)
        suits_later = piece == "any" or (block.configs == 1 and block.replicas <= seeds)
        compiles = ((first.program, block) not in compiled) + (not suits_later) * share_of_work
        training = rounds * steps * _part(first, block).step_duration(on_cpu)
        return training + compiles * compile_work(capacity.platform)

    heights = _divisors(1 if piece == "member" else math.gcd(*(len(w.replicas) for w in wholes)))
    widths = _divisors(1 if piece == "member" else math.gcd(*(len(w.configs) for w in wholes)))
    heights = [n for n in heights if seeds % n == 0 or n % seeds == 0]  # folds are scored whole
    blocks = (Block(*shape) for shape in product(heights, widths))
    return min(filter(fits, blocks), key=duration, default=Block(1, 1))


def _cut(whole: Pack, block: Block, capacity: Capacity, request: Request) -> Iterator[Pack]:
    on_cpu = capacity.platform == "cpu"
    chunk_steps = min(
        (CPU_CHUNK_WORK if on_cpu else GPU_CHUNK_WORK) / _part(whole, block).step_work,
        MOST_CHUNK_INDICES / (block.replicas * whole.batch),
        MOST_CHUNK_STEPS if on_cpu else MOST_GPU_CHUNK_STEPS,
    )
    whole = replace(
        whole,
        chunk_steps=math.ceil(chunk_steps),
        kept_rows=request.kept_rows,
        keeps_weights=request.keeps_weights,
    )
    rows = range(0, len(whole.replicas), block.replicas)
    for corner in product(rows, range(0, len(whole.configs), block.configs)):
        pack = _part(whole, block, *corner)
        if whole.schedule.resumes:
            own = [Member(*pair) for pair in product(pack.configs, pack.replicas)]
            pack = replace(pack, snapshots={member: request.snapshots[member] for member in own})
        yield pack


def _part(whole: Pack, block: Block, row: int = 0, column: int = 0) -> Pack:
    replicas = whole.replicas[row : row + block.replicas]
    return replace(whole, replicas=replicas, configs=whole.configs[column : column + block.configs])


def too_large(config: Config, needed: int, available: int) -> InputError:
    return InputError(
        f"hidden={spell(config.hidden)} with batch_size={config.batch_size} needs about "
        f"{needed / 1e9:,.1f} GB of memory, and the limit here is {available / 1e9:,.1f} GB. "
        "Use narrower layers, a smaller batch or fewer seeds."
    )


def _divisors(number: int) -> list[int]:
    return [n for n in range(1, number + 1) if number % n == 0]
