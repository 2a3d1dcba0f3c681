"""The parts of compare_fakes.py.

A provider has two files here, named as in targets.py. NAME.py has what `cases.Provider` lists. NAME.toml has the
differences that are allowed, each with its reason.
"""
