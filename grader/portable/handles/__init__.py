"""Runs an instructor's test outside the kernel, on the names of a student's notebook.

The test gets a copy of plain data. For any other object it gets a *handle*, which passes calls on to the kernel. So
the student's code never sees an expected value, and never decides whether the test passed.

Start at `running.py`; `docs/handles.md` gives the rules. `preparing.py` works out beforehand whose each name is. While
the test runs, `script_end.py` and `kernel_end.py` exchange the messages of `conversation.py`.
"""
