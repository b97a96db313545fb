import pytest
from pydantic import ValidationError

from classification.blocks.encoders import ObjectTopics
from classification.encoding.names import merge_names


def test_plurals_and_spellings_count_as_one_word():
    names = ["Book case", "shelf", "book-cases", "shelves", "bus", "Buses", "tabby, tabby cat"]
    assert merge_names(names, []) == ([0, 1, 0, 1, 2, 2, 3], ["Book case", "shelf", "bus", "tabby"])


def test_different_things_stay_apart():
    names = ["glass", "grass", "skis", "床", "桌", "?", "!", "feature 1", "feature 11"]
    assert merge_names(names, [])[1] == names


def test_synonyms_join_through_each_other():
    spec = ObjectTopics(synonyms="couch = sofa; Settee=sofa\ntv = telly;")
    numbers, _ = merge_names(["couch", "TV", "settees", "telly", "bed"], spec.synonym_sets)
    assert numbers == [0, 1, 0, 1, 2]


def test_a_malformed_synonym_table_is_refused():
    with pytest.raises(ValidationError, match="not 'couch sofa'"):
        ObjectTopics(synonyms="tv = telly; couch sofa")
