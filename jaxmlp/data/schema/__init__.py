"""What each column holds, and its values as that type.

`typed.infer_schema` decides this for training rows, and `typed.apply_schema` reads later rows
alike. An array is a table of numbers, and needs neither pandas nor Arrow.
"""
