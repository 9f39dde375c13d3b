"""Times wakegym beside other programs that do the same work. See docs/speed.md."""
