"""Spreadsheets, as people save them, turned into rows of text."""
