"""Learning: lessons go into the ledger, and the weights are fitted to them."""
