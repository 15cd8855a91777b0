"""Finds the faulty line of a wrong answer, by trying small edits of the student's own code until one makes it right.

Start at `search.py`. `program.py` finds the answer's source and its helpers. `statements.py`, `expressions.py`,
`calls.py` and `omissions.py` list the edits, and `costs.py` puts them in order. `running.py` tries them within the
search's bounds, `closeness.py` says which deserve a second edit, and `leads.py` says where a slip is when no edit
mends the whole answer.

`observing.py` and `trials.py` run in a copy of the student's kernel. Their results come back to be judged, so no
expected value enters the kernel. Nothing here reads the reference.
"""
