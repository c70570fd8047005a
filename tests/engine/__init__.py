"""The engine, held to its promises through the Python package."""
