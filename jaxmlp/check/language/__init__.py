"""The language of rule files and network files. Nothing in a file is ever run.

`notation` gives each symbol one spelling, `grammar.lark` and `parse` make equations of the lines,
and `names` tells a name's layer from its indices and its power.
"""
