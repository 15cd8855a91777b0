"""Running any notebook on changed data, inside its kernel.

An audit changes a table as the notebook loaded it, not the file, so the notebook has already dealt with its own
separators and dates. `running` is where to start: it runs the statements while `readers` hands each table over.
`files` and `folders` find what it names by another machine's paths, `tables` turns a table into numbers and back, and
`times` decides whether it is a time series. `downloads` answers for yfinance and pandas_datareader, and `web` for
other requests. `surroundings` and `stand_ins` replace the screen, the keyboard and remote services, and `going_on`
gets past failures.
"""
