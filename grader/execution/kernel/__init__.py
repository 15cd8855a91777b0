"""What runs in the kernel's process. A notebook can rewrite any of it, so nothing here is trusted."""
