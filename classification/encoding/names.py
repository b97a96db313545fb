"""Counting an object's plurals, spellings and synonyms as one word."""

from collections.abc import Sequence

import torch
from torch import Tensor

PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"))


def short_name(name: str) -> str:
    """ImageNet lists synonyms after a comma: "tabby, tabby cat"."""
    return name.partition(",")[0].strip() or name


def spelling(name: str) -> str:
    """Without letter case, spaces or punctuation."""
    return "".join(filter(str.isalnum, short_name(name).casefold())) or name


def singular(word: str, known: set[str]) -> str:
    """Only a singular that is itself a known word counts, so "bus" stays."""
    guesses = (word.removesuffix(end) + stem for end, stem in PLURAL_ENDINGS if word.endswith(end))
    return next((guess for guess in guesses if guess in known), word)


def merge_names(
    names: Sequence[str], synonym_sets: Sequence[Sequence[str]]
) -> tuple[list[int], list[str]]:
    """The word that each name counts as, and each word's name: the first that it goes by."""
    known = {spelling(name) for group in (names, *synonym_sets) for name in group}
    meanings = {word: singular(word, known) for word in known}
    for synonyms in synonym_sets:
        same = {meanings[spelling(name)] for name in synonyms}
        meanings = {word: min(same) if old in same else old for word, old in meanings.items()}
    titles: dict[str, str] = {}
    for name in names:
        titles.setdefault(meanings[spelling(name)], short_name(name))
    numbers = {meaning: number for number, meaning in enumerate(titles)}
    return [numbers[meanings[spelling(name)]] for name in names], list(titles.values())


def merged_counts(counts: Tensor, words: Tensor, n_words: int) -> Tensor:
    """Add up the columns of (rows, names) that count as one word: (rows, words)."""
    merged = counts.new_zeros(len(counts), n_words, dtype=torch.float64)
    return merged.index_add_(1, words, counts.double()).float()
