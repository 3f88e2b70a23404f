"""Split long typing by who typed it, so that one person's share cannot carry another's."""

from collections import defaultdict

from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.scoring.embedding import Embedding, pool

# Shorter typing has no room for two passages that can be told apart.
FEWEST_KEYSTROKES = 250
# A false split costs an owner little, since their shares can each still match.
_FALSE_SPLITS = 0.1


def embed_each_typist(model: Model, sample: Sample) -> list[Embedding]:
    """One embedding for each typist that a review finds, or none if there is only one."""
    if len(sample) < FEWEST_KEYSTROKES:
        return []
    # Imported here, so that `keygait verify` does not wait for it on a short sample.
    from keygait.review.reviewing import review

    passages = defaultdict(list)
    # A slice leaves the edits behind, which say nothing about the typist.
    for stretch in review(sample[:], model=model, false_flags=_FALSE_SPLITS).stretches:
        passages[stretch.typist].append(sample[stretch.start : stretch.end])
    return [pool(model.embed(own)) for own in passages.values()] if len(passages) > 1 else []
