"""The package that is copied into the sandbox and run by the task's interpreter.

It imports nothing from `judges`, and keeps to what Python 3.6 can read, so newer annotations are in quotes.
"""
