"""The language of rule files and network files. Nothing in a file is ever run.

prose       sets a homework's sentences aside
lines       a file's statements, each in the one spelling that `notation` gives it
parse       statements to equations and declarations, by `grammar.lark`
syntax      the names and indices in a syntax tree; `names` tells a layer from an index
translate   the formulas in it, as `expressions`
"""
