"""Tables, imported only when there is one. In the order that a file passes through:

cells     a text file or a sheet as a grid of text
layout    where in the grid the rows are, and `head` the header
table     named columns, from a grid, Parquet or a DataFrame
values    one column typed, with the help of `spelling`, `dates` and `native`
features  all feature columns typed, and `selection` of those worth using
labelled  with `target` and `order`, a Dataset; `familiar` reads later files alike
encoder   typed columns as float32, each by its rule in `columns`
"""
