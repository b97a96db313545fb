"""The REST API. Its routes call the same services as the pages."""
