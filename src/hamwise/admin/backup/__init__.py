"""Export and import: all that a store was taught, in a file that any store can take in."""
