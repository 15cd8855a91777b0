"""Runs a notebook that was written on another machine, for grading and for the student's self-check alike.

Outside the kernel, start at `questioning.py`, which asks about the answers. It gets its kernels from `replaying.py`,
which runs the cells and the tests in order and recovers from a crash. `hosts.py` says what both need of the machine.

Inside the kernel, start at `shell.py`, which runs a cell, and `actions.py`, which does all else that it is asked.
`paths.py` and `stand_ins.py` supply what the notebook had at home.
"""
