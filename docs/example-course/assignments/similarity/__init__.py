"""Text similarity: a file argument, a whole number, and a question with many right answers."""

import collections
import difflib
import functools
from pathlib import Path

from assignments.similarity import checks

from grader.authoring import Assignment, Data, DataFile
from grader.checks import exactly
from reference import text

WORDS = ["the", "a", "river", "stone", "runs", "over", "under", "slowly"]


def sample_text(path):
    if path:
        return Data({"sample.txt": path.read_bytes()})
    return Data({"sample.txt": b"The river runs\nover the stone\n"}, note="`sample.txt` is a made-up text to try.")


assignment = Assignment(
    "How alike are two texts?",
    intro="Three building blocks of spelling checkers and of `diff`.",
    setup="from pathlib import Path",
    data=sample_text,
)


def text_files(rng):
    for n in (3, 20, 200):
        words = rng.choice(WORDS, size=n)
        content = f"{words[0].title()} {' '.join(words)}\n{words[1]}\n"
        yield (DataFile("words.txt", content.encode()),)


counts = assignment.question(
    text.word_counts,
    points=2,
    prompt="Count the words of a UTF-8 file, in lower case. Any white space separates words.",
    shapes="Returns a dict from each word to its count.",
    cases=text_files,
    check=checks.same_counts,
)
assignment.code('word_counts("sample.txt")')


@counts.mistake("You count `The` and `the` as different words.", credit=0.5)
def keeps_case(path):
    return collections.Counter(Path(path).read_text().split())


@counts.mistake("You split at spaces only, so line breaks stay in your words.", credit=0.5)
def splits_at_spaces(path):
    return collections.Counter(Path(path).read_text().lower().split(" "))


@counts.alternative
def with_counter(path):
    with open(path) as lines:
        return collections.Counter(word.lower() for line in lines for word in line.split())


def string_pairs(rng):
    for m, n in [(3, 4), (6, 6), (9, 14), (25, 18), (30, 30), (40, 55)]:
        yield "".join(rng.choice(list("acgt"), m)), "".join(rng.choice(list("acgt"), n))


distance = assignment.question(
    text.edit_distance,
    points=3,
    prompt="Return the fewest insertions, deletions and substitutions of one letter that turn `a` into `b`.",
    cases=string_pairs,
    check=exactly,
)


@distance.mistake("You compare position by position, so one insertion makes all that follows count as wrong.")
def by_position(a, b):
    return sum(x != y for x, y in zip(a, b, strict=False)) + abs(len(a) - len(b))


@distance.mistake("A substitution costs you 2, as a deletion and an insertion. It should cost 1.", credit=0.5)
def no_substitution(a, b):
    return len(a) + len(b) - 2 * len(text.common_subsequence(a, b))


@distance.alternative
def by_recursion(a, b):
    @functools.cache
    def rest(i, j):
        if i == len(a) or j == len(b):
            return len(a) - i + len(b) - j
        return min(rest(i + 1, j) + 1, rest(i, j + 1) + 1, rest(i + 1, j + 1) + (a[i] != b[j]))

    return rest(0, 0)


def longest_length(a, b):
    return len(text.common_subsequence(a, b))


common = assignment.question(
    text.common_subsequence,
    points=3,
    prompt="Return any longest string whose letters occur in both `a` and `b` in order, with gaps allowed.",
    cases=string_pairs,
    check=checks.is_longest_common,
    expect=longest_length,  # students get the lengths, and not the way to find them
)


@common.mistake("Your string is common to both, but not the longest. Do you allow gaps?")
def substring(a, b):
    match = difflib.SequenceMatcher(None, a, b).find_longest_match()
    return a[match.a : match.a + match.size]


@common.mistake("Your letters do not come in the same order in both strings.")
def shared_letters(a, b):
    return "".join(letter for letter in a if letter in b)


@common.alternative
def from_the_end(a, b):
    return text.common_subsequence(b[::-1], a[::-1])[::-1]


assignment.written(
    "cost",
    points=2,
    title="What does it cost?",
    prompt="How do the time and memory of your `edit_distance` grow with the lengths $m$ and $n$?",
    rubric=[("Time, with a reason", 1), ("Memory, with a reason", 1)],
)
