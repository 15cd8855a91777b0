"""`grade audit`: finding leaks in any notebook, by running it again on changed copies of the tables that it loads.

Start with `notebooks`, the audit of one notebook. It reads the code with `program`, runs it with `reruns`, and
weighs what failed with `failures`. `advice` finds other code for some of that, `excuses` withdraws the findings that a
failure may have made, and `auditor` tries other package versions if it must. `folder` does all this for a class, with
the files that `projects` gathers, and `pages` writes the results.

The experiments themselves are in `grader/portable/leakage/`.
"""
