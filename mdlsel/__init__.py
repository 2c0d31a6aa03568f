"""Which probability distribution describes the data, and is any of them good enough?"""

__version__ = "0.1.0"
