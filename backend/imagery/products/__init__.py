"""Satellite products as they are downloaded."""
