"""Choosing among configurations on held-out rows, and keeping the results.

grids, portfolio   what is tried by default: a grid for images, a portfolio for tables
spec               a search's arguments, checked and resolved
held_out           the kept predictions, which all choosing is a function of
blending           a blend's weights
exploration        the members trained so far, and the time left
sweep, race, screening   which members to train: all; the leaders'; those a blend would use
trials             each configuration's scores, and their ranking
search             explore, choose, and build the model. No test row comes near it
assessment         the one look at the test rows
results, folder    results.json, and the run folder around it
reuse              what one run leaves for the next
"""
