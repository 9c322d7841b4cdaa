"""The benchmarks' workloads, and the same work done with other libraries."""
