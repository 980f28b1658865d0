"""Take the text out of formats other than MIME. Each module is imported only when such a part is met."""
