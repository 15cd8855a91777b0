"""Grades a whole class.

Start at `coordinator.py`, which finds the submissions and records each result. It hands them to the workers of
`pool.py`, on this machine, or of `cluster.py`. Each worker grades one submission at a time with `unit.py`.
`earlier.py` and `people.py` fit this run to the earlier ones, and to the groups.
"""
