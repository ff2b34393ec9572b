"""The catalogue lives in the library."""

from gridproof.catalogue import Catalogue

__all__ = ["Catalogue"]
