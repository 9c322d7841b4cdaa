"""Searches a schedule's knobs for the fastest variant at given shapes. See docs/tuning.md."""
