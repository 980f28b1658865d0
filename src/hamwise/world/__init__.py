"""What hamwise knows before it is taught: which domains are well known, and what good mail looks like."""
