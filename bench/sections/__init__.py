"""The benchmark's sections. Each has `run(bench)`, and `NAMES` where --only can pick more than workloads."""
