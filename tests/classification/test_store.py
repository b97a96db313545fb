import os

import numpy as np
import pytest

from classification.bundle import pack, read_arrays, write_bundle
from classification.errors import MissingInputError
from classification.store import Store


def add(store, source, keys, value):
    store.add_features(source, keys, np.full((len(keys), 100), value, "f"), names=[], seconds=0)


def test_rows_come_back_in_the_order_asked_and_the_first_stored_wins():
    store = Store()
    add(store, "source", ["a", "b"], 1)
    add(store, "source", ["b", "c"], 2)
    values, _ = store.features("source", ["c", "b", "a", "c"])
    assert values[:, 0].tolist() == [2, 1, 1, 2]


def test_a_missing_row_asks_for_a_new_plan():
    add(Store(), "source", ["a"], 1)
    with pytest.raises(MissingInputError):
        Store().features("source", ["a", "b"])


def test_eviction_takes_the_least_recently_used_but_nothing_that_is_kept():
    store = Store()
    for age, source in enumerate(["kept", "old", "touched", "new"]):
        add(store, source, ["a"], 1)
        os.utime(store.cache / "features" / source, (age, age))
    store.touch(["touched"])
    store.evict(store.size() // 2, keep={"kept"})
    assert {path.name for path in store.cache.glob("features/*")} == {"kept", "touched"}


def test_transposed_and_scalar_arrays_survive_a_bundle(tmp_path):
    arrays = {"transposed": np.arange(6).reshape(2, 3).T, "scalar": np.array(1.5)}
    write_bundle(tmp_path / "bundle", {}, pack(arrays))
    for name, array in read_arrays(tmp_path / "bundle").items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)
