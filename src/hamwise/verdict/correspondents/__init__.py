"""Remember whom a user writes to, and keep the model from junking the answers."""
