"""``python -m silcorr``."""

from silcorr.cli import main

if __name__ == "__main__":
    main()
