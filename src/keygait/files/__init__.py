"""Read the files that users bring: keystroke logs and score lists.

`formats.py` tells kinds of table apart, and `writing_logs` lists the formats of writing tools.
"""
