"""Students' writing: an append-only log of changes to the text, and of the recording beside it.

Each opening of the editor starts a run, on top of a point in an earlier run. Two tabs or computers
therefore never write to the same place, and where they part ways both texts are kept.
"""
