"""Run a bundle's network on samples."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import onnxruntime

from keygait.errors import KeygaitError
from keygait.keystrokes import paper_features
from keygait.keystrokes.features import intervals, keystroke_features, usable_holds
from keygait.keystrokes.sample import Device, Sample
from keygait.scoring.embedding import Embedding, pool
from keygait.scoring.keys import Alphabet, is_text, without_keys
from keygait.scoring.stored import Extent

RHYTHM_FEATURES = "rhythm"
# Few enough that a batch's activations stay in the processor's cache.
_BATCH_KEYSTROKES = 1024


class BundleError(KeygaitError):
    """A bundle is missing, damaged or of a later format."""

    code = "invalid_bundle"


class Embedder:
    """A network on ONNX Runtime, with the features that it was trained on. Thread-safe.

    `length` is the most keystrokes that the network reads at once, if it has a limit. With an
    `alphabet`, it reads a sample's keys only if they could be text in that alphabet.
    """

    def __init__(
        self,
        networks: Mapping[Device, bytes],
        features: str,
        length: int | None,
        alphabet: Alphabet | None = None,
    ) -> None:
        self._features, self._length, self._alphabet = features, length, alphabet
        if self._features not in (paper_features.FEATURES if self._length else [RHYTHM_FEATURES]):
            raise BundleError(f"the bundle needs unknown features, {self._features!r}")
        sessions = {network: open_network(network) for network in set(networks.values())}
        self._sessions = {device: sessions[network] for device, network in networks.items()}

    def embed(self, samples: Sequence[Sample]) -> list[Embedding]:
        if not all(map(len, samples)):
            raise KeygaitError("a sample with no keystrokes cannot be scored")
        if alphabet := self._alphabet:
            samples = [s if is_text(s.codes, alphabet) else without_keys(s) for s in samples]
        embedded: dict[int, Embedding] = {}
        for places in self._batches(samples):
            batch = _at(samples, places)
            long = len(batch[0]) > (self._length or _BATCH_KEYSTROKES)
            embeddings = list(map(self._run_in_parts, batch)) if long else self._run(batch)
            embedded.update(zip(places, embeddings, strict=True))
        return [embedded[place] for place in range(len(samples))]

    def _batches(self, samples: Sequence[Sample]) -> Iterator[list[int]]:
        """The places of samples of one kind of device and one length: they need no padding."""
        alike = defaultdict(list)
        for place, sample in enumerate(samples):
            alike[sample.device, len(sample)].append(place)
        for (_, length), places in alike.items():
            size = max(1, _BATCH_KEYSTROKES // (self._length or length))
            yield from (places[start : start + size] for start in range(0, len(places), size))

    def _run_in_parts(self, sample: Sample) -> Embedding:
        """Parts of one length that cover the sample, and overlap where they must."""
        total = len(sample)
        count = -(-total // (self._length or _BATCH_KEYSTROKES))
        size = self._length or -(-total // count)
        starts = [(total - size) * part // (count - 1) for part in range(count)]
        parts = [sample[start : start + size] for start in starts]
        whole = pool([each for at in self._batches(parts) for each in self._run(_at(parts, at))])
        weights = whole.weights * (total / whole.keystrokes)
        return replace(whole, weights=weights, extent=whole.extent._replace(keystrokes=total))

    def _run(self, batch: Sequence[Sample]) -> list[Embedding]:
        columns = zip(*map(intervals, batch), strict=True)
        holds, gaps, codes = (np.array(column) for column in columns)
        session = self._sessions[batch[0].device]
        if self._length:
            features = paper_features.FEATURES[self._features]
            inputs = np.array([features(sample, self._length) for sample in batch], np.float32)
            (vectors,) = session.run(["vectors"], {"features": inputs})
            weights = np.ones_like(vectors)
        else:
            timings, keys = keystroke_features(holds, gaps, codes)
            feed = {"timings": timings, "keys": keys}
            vectors, weights = session.run(["vectors", "weights"], feed)
        count = codes.shape[1]
        no_keys = ((codes == 0).sum(1) / count).tolist()
        no_holds = ((~usable_holds(holds, codes)).sum(1) / count).tolist()
        return [
            Embedding(vectors[i], weights[i], Extent(count, no_keys[i], no_holds[i]), sample.device)
            for i, sample in enumerate(batch)
        ]


def _at(samples: Sequence[Sample], places: list[int]) -> list[Sample]:
    return [samples[place] for place in places]


def open_network(network: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One sample is too little work to share; servers scale by workers.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(
            network,
            options,
            providers=["CPUExecutionProvider"],
            # The fused kernel is slower than the two that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise BundleError(f"ONNX Runtime cannot run the bundle's network: {error}") from None
