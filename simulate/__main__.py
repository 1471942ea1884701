import gc
import sys

from simulate.cli import main

if __name__ == "__main__":
    status = main()
    gc.freeze()  # or the exit spends a sixth of a rerun searching the libraries for garbage
    sys.exit(status)
