"""Measures Torbel beside oTree, and under faults: `python -m benchmarks --help`. Needs Linux."""
