"""The commands that give verdicts, explain them and list them."""
