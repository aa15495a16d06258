"""What an embedder makes of a text, and the compact form in which it is stored."""

from dataclasses import dataclass

import numpy as np
import simsimd
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Embedded:
    """A text as a model sees it. A model that shows only whole passages leaves `words` empty."""

    passages: Floats  # one unit vector a passage
    words: list[str]  # folded and distinct, without stop words
    word_vectors: Floats  # each word as it is meant in this text

    def pack(self) -> "Packed":
        signs = b""
        if self.words:
            # Words of one text share much of their direction. Taking some away spends the bits on what differs.
            directions = unit(self.word_vectors)
            signs = np.packbits(directions - 0.5 * directions.mean(axis=0) > 0, axis=1).tobytes()
        return Packed(self.passages.shape[1], quantize(self.passages).tobytes(), signs)


@dataclass(frozen=True, slots=True)
class Packed:
    dimensions: int
    passages: bytes  # one signed byte a dimension
    words: bytes  # one bit a dimension

    def matrix(self) -> NDArray[np.int8]:
        return np.frombuffer(self.passages, np.int8).reshape(-1, self.dimensions)


def unit(vectors: NDArray) -> Floats:
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + np.float32(1e-12))


def quantize(vectors: Floats) -> NDArray[np.int8]:
    """Stretch each vector over the range of a byte. Only its direction is kept."""
    return np.rint(vectors * (127 / (np.abs(vectors).max(axis=-1, keepdims=True) + 1e-12))).astype(np.int8)


def hamming(queries: NDArray[np.uint8], rows: NDArray[np.uint8]) -> Floats:
    """In how many bits every query differs from every row."""
    return np.asarray(simsimd.cdist(queries, rows, metric="hamming", dtype="bin8", out_dtype="float32"))
