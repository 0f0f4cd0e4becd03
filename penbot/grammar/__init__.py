"""Hands as L-attributed grammars, and the derivation of words from them. `derive.py` gives the overview.

Lengths in this package are x-heights, upright, with y up from the baseline.
"""
