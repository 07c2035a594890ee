"""The same as `drunkard benchmark`."""

import sys

from drunkard_training.cli.app import main

if __name__ == "__main__":
    main(["benchmark", *sys.argv[1:]])
