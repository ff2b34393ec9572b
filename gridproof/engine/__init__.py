"""Plug-ins run in a child process, so that one that crashes or hangs takes nothing else down.

`proxy` is the parent's side and `host` the child's. They exchange one line of JSON each way.
"""
