"""`grade audit`: finding leaks in any notebook, by running it again on changed copies of the tables that it loads.

Start with `notebooks`, the audit of one notebook. It reads the code with `program`, runs it with `reruns`, and
weighs what failed with `failures`. `advice` finds other code for some of that, `excuses` withdraws the findings that a
failure may have made, and `auditor` tries other package versions if it must. `unseen` doubts the models that were not
watched, and `untested` decides a notebook that has no test. `folder` does all this for a class, with the files that
`projects` gathers. `pages` writes the results, and `missing` lists what would settle more of them.

The experiments themselves are in `grader/portable/leakage/`.
"""
