"""From catalogues to phrases: `products`, the `entries` that they give, then one `scale`."""
