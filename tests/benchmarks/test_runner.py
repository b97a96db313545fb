import pytest
import torch

from benchmarks import __main__ as runner
from benchmarks import harness
from benchmarks.harness import Bench, Race
from benchmarks.races import texture
from classification.runtime import Runtime


@pytest.fixture(autouse=True)
def one_run_each(monkeypatch):
    monkeypatch.setattr(harness, "REPEATS", 1)


def race(theirs, **options):
    return Race("work", lambda: torch.ones(2), {"peer": lambda: torch.tensor(theirs)}, 3, **options)


@pytest.mark.parametrize(("theirs", "status"), [([1.0, 1.0], 0), ([1.0, 2.0], 1)])
def test_a_result_that_disagrees_fails_the_run(monkeypatch, capsys, theirs, status):
    monkeypatch.setitem(harness.BENCHMARKS, "trial", lambda bench: race(theirs))
    assert runner.main(["generated", "trial"]) == status
    assert ("OVER" in capsys.readouterr().out) == bool(status)


def test_an_unknown_name_lists_the_known_ones(capsys):
    with pytest.raises(SystemExit):
        runner.main(["generated", "trial"])
    assert "chi2-kernel" in capsys.readouterr().err


def test_on_a_gpu_the_rival_is_our_own_code_on_the_cpu(runtime):
    def trial(bench):
        return Race("work", lambda: bench.runtime.device, {}, target=3)

    prepared = runner.prepare(trial, Bench(None, Runtime(runtime.store, "cuda:0")))
    [rival] = prepared.peers.values()
    assert (prepared.ours(), rival(), prepared.target) == ("cuda:0", "cpu", 10)


def test_the_texture_features_agree_with_their_peer(monkeypatch):
    monkeypatch.setattr(texture, "TILES", 6)
    assert runner.main(["generated", "texture-features"]) == 0
