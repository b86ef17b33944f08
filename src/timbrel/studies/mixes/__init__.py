"""The experiments on duets and mixes; docs/mixes.md describes them."""
