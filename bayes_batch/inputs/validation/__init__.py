"""A block of rows checked, and its problems named."""
