"""What could make a score dishonest: each finding becomes a note or an error.

`training` audits the rows to learn from, with `columns`, `leakage`, `order`, `groups` and
`sentinels`. `drift` compares later rows with those, and `overlap` the sets with one another.
"""
