"""What crosses the trust boundary: plain values, and calls made with them.

Released folders carry a copy of this package, so its imports are relative.
"""
