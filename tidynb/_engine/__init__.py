"""Every speed trick. Each function says which plain polars it equals, and tests/engine holds it to that."""
