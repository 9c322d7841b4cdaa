"""Looks for calls on the CPU at which foveal is slow beside a peer."""
