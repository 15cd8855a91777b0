"""The rules for time series, with one file for each kind of leak. Each begins with what must not move.

Start with `investigation`, which applies them in order.
"""
