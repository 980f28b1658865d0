"""Looking over recent mail and correcting it, for the review page and the command line."""
