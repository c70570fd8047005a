"""The memory that a DataLoader's workers use again. LeRobot's loader is in lerobot_loader.py."""

import os

import pytest
import torch
from torch.utils.data import DataLoader, get_worker_info

from framepick._batch_memory import BatchPool, SmallTensor


class Fill:
    """A batch full of its first number, and how often its memory has been used."""

    def __init__(self):
        self.pool = BatchPool()

    def __call__(self, numbers):
        in_worker = get_worker_info() is not None
        batch = self.pool.take((len(numbers), 1000), "int32", in_worker)
        uses = int(batch.array[0, 0]) + 1
        batch.array[:] = numbers[0]
        batch.array[0, 0] = uses
        return batch if in_worker else batch.tensor()


def loader(count, workers, **options):
    return DataLoader(range(count), 2, num_workers=workers, collate_fn=Fill(), **options)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_few_buffers_serve_a_whole_epoch(workers):
    first_uses = 0
    for number, batch in enumerate(loader(99, workers)):
        assert (batch[:, 1:] == 2 * number).all()
        first_uses += batch[0, 0] == 1
    assert len(batch) == 1
    assert first_uses <= 4


@pytest.mark.parametrize(("workers", "start"), [(0, None), (2, "fork"), (1, "spawn")])
def test_whatever_is_still_held_is_not_overwritten(workers, start):
    ways = [lambda b: b[1], lambda b: b.numpy()[1, 5:], lambda b: b.detach().T[7], lambda b: None]
    batches = loader(80, workers, multiprocessing_context=start)
    kept = [ways[number % 4](batch) for number, batch in enumerate(batches)]
    for number, part in enumerate(kept):
        assert part is None or (part == 2 * number).all()


def test_a_batch_that_a_forked_child_can_see_is_not_overwritten():
    batches = iter(loader(60, 1))
    batch = next(batches)
    wait, go = os.pipe()
    if not (child := os.fork()):
        os.read(wait, 1)
        os._exit(int(batch.numpy()[1].any()))
    del batch
    assert sum(1 for _ in batches) == 29
    os.write(go, b"!")
    assert os.waitpid(child, 0)[1] == 0


def test_the_pool_shrinks_after_many_batches_were_held():
    pool = BatchPool()
    held = [pool.take((8,), "uint8", False).tensor() for _ in range(50)]
    assert len({tensor.data_ptr() for tensor in held}) == 50
    held.clear()
    pool.take((8,), "uint8", False)
    assert len(pool._buffers) <= 5


def test_a_batch_that_was_never_handed_over_gives_its_memory_back():
    pool = BatchPool()
    assert len({pool.take((8,), "uint8", False).array.ctypes.data for _ in range(9)}) == 1


def test_a_small_tensor_arrives_as_a_tensor():
    [batch] = DataLoader(
        range(3), 3, num_workers=1, collate_fn=lambda n: SmallTensor(torch.tensor(n))
    )
    assert batch.add_(1).tolist() == [1, 2, 3]
