"""`python -m coterie`."""

from coterie.cli.main import run

# Worker processes import this module again.
if __name__ == "__main__":
    run()
