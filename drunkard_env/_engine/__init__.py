"""The compiled game. It is for this project's own packages, and checks no arguments.

Python reaches it through `batch.py` and `learner_batch.py`, and compiled agents through
`for_agents.py`. Nothing else decodes a record, but for `tabular/`.
"""
