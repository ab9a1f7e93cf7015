"""Compresses as perf does, which the zstd command cannot: one frame, flushed but never ended."""

from ctypes import CDLL, Structure, addressof, byref, c_size_t, c_void_p, create_string_buffer

FLUSH = 1


class _Buffer(Structure):
    _fields_ = [("bytes", c_void_p), ("size", c_size_t), ("position", c_size_t)]


def zstd_stream(pieces):
    """Yields each piece compressed. Only those before it are needed to read it."""
    library = CDLL("libzstd.so.1")
    library.ZSTD_createCCtx.restype = c_void_p
    context = c_void_p(library.ZSTD_createCCtx())
    for piece in pieces:
        plain, packed = create_string_buffer(piece), create_string_buffer(2 * len(piece) + 100)
        source = _Buffer(addressof(plain), len(piece), 0)
        target = _Buffer(addressof(packed), len(packed), 0)
        assert library.ZSTD_compressStream2(context, byref(target), byref(source), FLUSH) == 0
        yield packed.raw[: target.position]
    library.ZSTD_freeCCtx(context)
