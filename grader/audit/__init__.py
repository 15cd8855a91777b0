"""`grade audit`: finding leaks in any notebook that reads a price file, by running it on altered copies."""
