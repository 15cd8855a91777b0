"""Watches a program's fits, predictions and metrics.

`recorder` runs in the student's process and fills a `journal`. Outside it, `records` reads what was sent.
`splits` pairs each model's training rows with the rows that it is judged on, and `schemes` says which are tests.
"""
