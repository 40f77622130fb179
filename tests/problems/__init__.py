"""Seeded problems with known answers. `scripts/problems` runs all of them, and the tests a slice.

Each kind is a module with `COUNT`, its share of the 10,000, and `FAMILIES`: functions that take a NumPy
generator, make a problem from it, solve that, and return a `Trial`.
"""
