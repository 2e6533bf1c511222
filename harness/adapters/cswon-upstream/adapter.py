"""Puts a checkout of C-SWON behind the adapter protocol: python adapter.py CHECKOUT"""

from bridge.serve import main

if __name__ == "__main__":
    main()
