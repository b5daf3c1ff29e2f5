"""What each column holds, and its values as that type.

`tables.infer_schema` decides this for training rows, and `tables.apply_schema` reads later rows
alike. `arrays` does both for a matrix, without pandas or Arrow.
"""
