"""`python -m coterie`."""

from coterie.cli.main import run

run()
