#!/usr/bin/env python
from mashq.cli import main

if __name__ == "__main__":
    main()
