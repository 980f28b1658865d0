"""Verdicts and explanations as JSON and as text, shared by the command line and the web pages."""
