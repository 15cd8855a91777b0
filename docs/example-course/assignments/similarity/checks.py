"""Students get this file, so it holds no solution."""

from grader.checks import Wrong, as_mapping, exactly


def same_counts(answer, expected, args):
    counts = as_mapping(answer)
    if set(counts) != set(expected):
        odd = sorted(map(repr, set(counts) ^ set(expected)))
        raise Wrong(f"These words are missing or should not be there: {', '.join(odd[:5])}.", "values")
    return exactly(counts, expected)


def is_longest_common(answer, longest, args):
    if not isinstance(answer, str):
        raise Wrong("A string was expected.", "type")
    for text in args:
        letters = iter(text)
        if not all(letter in letters for letter in answer):
            raise Wrong(f"{answer!r} is not a subsequence of {text!r}.", tag="not common")
    if len(answer) < longest:
        raise Wrong(f"{answer!r} is common to both, but there is one of length {longest}.", tag="too short")
    return True
