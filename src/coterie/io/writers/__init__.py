"""One family of output formats a module."""
