"""Comparing texts."""

from pathlib import Path


def word_counts(path):
    words = Path(path).read_text(encoding="utf-8").lower().split()
    return {word: words.count(word) for word in set(words)}


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    return row[-1]


def common_subsequence(a, b):
    row = [""] * (len(b) + 1)
    for x in a:
        above, row = row, [""]
        for j, y in enumerate(b, 1):
            row.append(above[j - 1] + x if x == y else max(above[j], row[-1], key=len))
    return row[-1]
