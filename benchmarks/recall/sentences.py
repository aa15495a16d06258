"""Embeds the sentences from which `corpus` composes its memories."""

import pickle
import re
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.recall import locomo
from lessons.recall.embedders.download import download
from lessons.recall.embedders.local import LocalEmbedder


def embed_sentences(archive: Path, work: Path) -> None:
    turns = [turn for number in locomo.TEST for turn in locomo.read(archive, number).turns]
    sentences = sorted({part for turn in turns for part in re.split(r"(?<=[.!?])\s+", turn) if len(part) > 30})
    embedder = LocalEmbedder(*download())
    vectors, words = [], []
    for sentence in tqdm(sentences, desc="Embedding", disable=None):
        [embedded] = embedder.embed([sentence])
        vectors.append(embedded.passages[0])
        words.append(embedded.pack().words)
    (work / "sentences.pickle").write_bytes(pickle.dumps((sentences, np.array(vectors), words)))
