"""Deciding marks, outside the kernel."""
