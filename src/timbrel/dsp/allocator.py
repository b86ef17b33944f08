"""Tune the C allocator of a process that analyses audio. Only entry points should call this."""

_RETAINED_BYTES = 24 << 20


def tune_allocator() -> None:
    """Make glibc reuse the memory of large temporary arrays. Other allocators are unaffected.

    glibc returns free memory to the system beyond twice the size of the largest allocation yet
    freed. After freeing a large one, each block of frames reuses the pages of the previous block.
    """
    bytes(_RETAINED_BYTES)
