"""Growing trees a level at a time: the workers count the open nodes, and the client splits them."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import numpy as np

from clearwood.arrays import Floats
from clearwood.distributed.buds import Bud, paths_to
from clearwood.distributed.counting import Request, histograms
from clearwood.distributed.sapling import Sapling, Search
from clearwood.distributed.subtrees import Handover, grow_subtrees, row_bytes
from clearwood.distributed.tasks import in_batches, merged_on_workers
from clearwood.models.tree import Tree
from clearwood.work import progress

TASK_BYTES = 2**26  # of histograms that one task returns, or of rows that one grows subtrees from
MOST_NODES = 1024  # counted in one pass

Place = tuple[Sapling, Bud]


def grow_together(search: Search, saplings: Sequence[Sapling]) -> list[Tree]:
    """The trees share their passes over the shards."""
    with_rows = search.shards.weighted or any(each.draw.rates is not None for each in saplings)
    node_bytes = 8 * int(search.starts[-1]) * (search.classes + with_rows)
    room = max(1, min(MOST_NODES, TASK_BYTES // node_bytes))
    level = [(sapling, sapling.root) for sapling in saplings]
    handed_over: list[Place] = []
    crowded, depth = False, 0
    with progress("Growing", 1.0) as advance:
        while level:
            for batch in in_batches(level, room):
                _split(search, batch, with_rows, keep=len(level) <= room)
            for _, bud in level:
                if bud.parent is not None:
                    bud.parent.histogram = None
            level = [
                (sapling, child)
                for sapling, buds in _by_tree(level)
                for child in sapling.open_buds(buds)
            ]
            crowded |= len(level) > room and search.settings.max_leaf_nodes is None
            if crowded:
                for sapling, bud in level:
                    if _is_small(sapling, bud, node_bytes):
                        bud.open = False
                        handed_over.append((sapling, bud))
                level = [place for place in level if place[1].open]
            depth += 1
            advance(depth / (min(saplings[0].limits.depth, depth + 10) + 1))
    if handed_over:
        _hand_over(search, handed_over)
    return [sapling.tree() for sapling in saplings]


def _split(search: Search, level: list[Place], with_rows: bool, *, keep: bool) -> None:
    """Count only the smaller of two children: the other's histogram is what the parent has left."""
    derived = {bud: sibling for _, bud in level if (sibling := _smaller_sibling(bud))}
    wanted = list(dict.fromkeys((sapling, derived.get(bud, bud)) for sapling, bud in level))
    count = partial(histograms, _requests(wanted), search.starts, search.classes, with_rows)
    counts: Floats = merged_on_workers(search.shards.client, search.shards.submit(count), np.add)
    found = {bud: histogram for (_, bud), histogram in zip(wanted, counts, strict=True)}
    for sapling, bud in level:
        histogram = found[derived.get(bud, bud)]
        if bud in derived:
            assert bud.parent is not None
            assert bud.parent.histogram is not None
            histogram = bud.parent.histogram - histogram
        sapling.split(bud, histogram)
        if keep and len(bud.children) == 2 and not search.policy.blend:
            bud.histogram = histogram if any(child.open for child in bud.children) else None


def _smaller_sibling(bud: Bud) -> Bud | None:
    if bud.parent is None or bud.parent.histogram is None:
        return None
    smaller = min(bud.parent.children, key=lambda child: child.rows)
    return None if smaller is bud else smaller


def _by_tree(places: list[Place]) -> list[tuple[Sapling, list[Bud]]]:
    runs = groupby(places, key=lambda place: place[0])
    return [(sapling, [bud for _, bud in run]) for sapling, run in runs]


def _requests(places: list[Place]) -> list[Request]:
    return [(sapling.draw, paths_to(buds)) for sapling, buds in _by_tree(places)]


def _is_small(sapling: Sapling, bud: Bud, node_bytes: int) -> bool:
    """Whether its rows fit one task, and weigh less than the histograms below it might."""
    size = bud.rows * row_bytes(sapling.search.schema)
    return bool(size <= min(TASK_BYTES, node_bytes << min(sapling.limits.depth - bud.depth, 30)))


def _hand_over(search: Search, places: list[Place]) -> None:
    """Have the workers grow what is below small nodes, a batch of nodes to a task."""
    seeds = {bud: int(sapling.rng.integers(2**63)) for sapling, bud in places}
    trees = {sapling: at for at, sapling in enumerate(dict.fromkeys(one for one, _ in places))}
    places = sorted(places, key=lambda place: trees[place[0]])
    sizes = np.array([bud.rows for _, bud in places]) * row_bytes(search.schema)
    threads = search.shards.threads
    numbers = (sizes.cumsum() - sizes) // min(TASK_BYTES, sizes.sum() / threads + 1)
    runs = groupby(zip(numbers, places, strict=True), key=lambda pair: pair[0])
    batches = [[place for _, place in run] for _, run in runs]

    def handover(sapling: Sapling, bud: Bud) -> Handover:
        weighing = sapling.factors, sapling.total, sapling.lightest
        return Handover(*weighing, sapling.limits.depth - bud.depth, bud.spent, seeds[bud])

    with progress("Growing the small branches", len(batches)) as advance:
        for done, wave in enumerate(in_batches(batches, 2 * threads), 1):
            work = [(_requests(batch), [handover(*place) for place in batch]) for batch in wave]
            grown = grow_subtrees(search.shards, search.settings, work)
            for batch, subtrees in zip(wave, grown, strict=True):
                for (_, bud), subtree in zip(batch, subtrees, strict=True):
                    bud.subtree = subtree
            advance(min(done * 2 * threads, len(batches)))
