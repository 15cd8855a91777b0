"""The experiments that serve time series and ordinary tables alike, since they need no order of the rows.

`choices` turns test results round, `transformers` fits a scaler or a selector on nonsense, `settings` compares the
parameters of two runs, and `early_stopping` asks which rows ended the training.
"""
