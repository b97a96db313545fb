import pytest

from classification.errors import InputError
from workers import slots


@pytest.fixture
def choose(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "12")

    def choose(queues=(), devices=(), gpus=3):
        monkeypatch.setattr(slots, "gpu_count", lambda: gpus)
        return [(s.queue, s.device, s.threads) for s in slots.choose_slots(queues, devices)]

    return choose


def test_each_gpu_gets_a_compute_process_and_a_share_of_the_threads(choose):
    compute = [("compute", f"cuda:{n}", 4) for n in range(3)]
    assert choose() == [*compute, ("import", "cpu", 12), ("classify", "cpu", 4)]


def test_without_gpus_one_process_gets_every_thread(choose):
    assert choose(["compute"], gpus=0) == [("compute", "cpu", 12)]


def test_only_named_devices_are_used(choose):
    expected = [("compute", "cuda:2", 6), ("compute", "cpu", 6)]
    assert choose(["compute"], ["cuda:2", "cpu"]) == expected
    assert choose(["classify"], ["cuda:1"]) == [("classify", "cuda:1", 4)]


@pytest.mark.parametrize(
    ("options", "words"),
    [({"devices": ["cuda:3"]}, "no device cuda:3"), ({"queues": ["gpu"]}, "no queue gpu")],
)
def test_a_wrong_name_is_refused(choose, options, words):
    with pytest.raises(InputError, match=words):
        choose(**options)
