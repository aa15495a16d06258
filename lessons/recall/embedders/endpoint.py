"""Embeddings from a service that speaks OpenAI's `POST /embeddings`."""

import logging
import time
from itertools import islice

import httpx
import numpy as np

from lessons.recall.embedders.base import EmbedderUnavailable
from lessons.recall.passages import passages
from lessons.recall.vectors import Embedded, Floats, unit

logger = logging.getLogger(__name__)

INPUTS_A_REQUEST = 32  # the smallest default limit among the common servers
REFUSED = (400, 413, 422)
TIMEOUT_SECONDS = 10
REST_SECONDS = 15  # after a failure, so that searches do not each wait for the timeout


class EndpointEmbedder:
    def __init__(self, base_url: str, model: str, key: str = "") -> None:
        self._url = base_url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._model = model
        self._client = httpx.Client(headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=TIMEOUT_SECONDS)
        self._resting: tuple[float, str] = (0.0, "")
        self._dimensions = 0
        # Some servers answer to any model name, so the width is part of what tells two models apart.
        self._dimensions = self._request(["width"]).shape[1]
        self.name = f"endpoint:{model[:200]}:{self._dimensions}"

    def embed(self, texts: list[str]) -> list[Embedded]:
        cut = [passages(text) for text in texts]
        inputs = [passage or " " for parts in cut for passage in parts]
        starts = range(0, len(inputs), INPUTS_A_REQUEST)
        vectors = (vector for start in starts for vector in self._request(inputs[start : start + INPUTS_A_REQUEST]))
        no_words = np.empty((0, self._dimensions), np.float32)
        return [Embedded(np.array(list(islice(vectors, len(parts)))), [], no_words) for parts in cut]

    def _request(self, inputs: list[str]) -> Floats:
        until, reason = self._resting
        if time.monotonic() < until:
            raise EmbedderUnavailable(reason)
        try:
            body = {"model": self._model, "input": inputs, "encoding_format": "float"}
            response = self._client.post(self._url, json=body)
            # One passage that is too long for the model's window must not hold up every text behind it.
            if response.status_code in REFUSED and len(inputs) > 1:
                return np.concatenate([self._request([text]) for text in inputs])
            if response.status_code in REFUSED and len(inputs[0]) > 100:
                return self._request([inputs[0][: len(inputs[0]) // 2]])
            return self._vectors(response.raise_for_status(), len(inputs))
        except httpx.HTTPStatusError as error:
            reason = f"The embeddings service answered with status {error.response.status_code}."
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = f"The embeddings service could not be reached ({type(error).__name__})."
        except (ValueError, KeyError, TypeError):
            reason = "The embeddings service did not answer with one vector of the usual width for each text."
        logger.warning(reason)
        self._resting = (time.monotonic() + REST_SECONDS, reason)
        raise EmbedderUnavailable(reason)

    def _vectors(self, response: httpx.Response, count: int) -> Floats:
        items = response.json()["data"]
        # Replies may come in any order. Some servers leave out an index of zero.
        by_index = {dict(item).get("index", 0): item["embedding"] for item in items}
        vectors = np.array([by_index[index] for index in range(count)], np.float32)
        _, width = vectors.shape
        if not width or self._dimensions not in (0, width) or not np.isfinite(vectors).all():
            raise ValueError
        return unit(vectors)
