"""The same as `drunkard train`."""

import sys

from drunkard_training.cli.app import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
