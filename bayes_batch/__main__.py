"""`python -m bayes_batch`."""

from bayes_batch.cli import main

if __name__ == "__main__":
    main()
