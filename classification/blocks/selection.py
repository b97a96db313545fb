"""Selection and reduction."""
