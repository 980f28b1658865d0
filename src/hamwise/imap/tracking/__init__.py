"""Following messages from folder to folder, to tell new mail from mail that a person has moved."""
