#!/usr/bin/env python3
from memory_gov.cli import main

if __name__ == "__main__":
    main()
