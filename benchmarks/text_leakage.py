"""How much of the typed text an attacker reads from what the store keeps of free typing.

The attacker has the model, a decrypted embedding and other people's typing: KLiCKe's train people.
From those they train a small network to tell which keys and pairs of keys a sample held. It is
then tried on KLiCKe's test people. A stronger attacker may do better, so these are lower bounds.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

from keygait import Model, Sample, load_model
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.recording import without_keys
from keygait.scoring.embedding import pool

# Keystrokes in a sample, samples pooled, and whether the recorder sent key codes.
CASES = [(10, 1, True), (25, 1, True), (50, 1, True), (50, 5, True), (10, 1, False)]
LETTERS = np.arange(ord("A"), ord("Z") + 1)
KEYS = np.concatenate([LETTERS, [ord(" ")]])
PAIRS = 300
CANDIDATES = 1000


def draw(essays: list[Sample], count: int, length: int) -> list[Sample]:
    rng = np.random.default_rng(0)
    long = [essay for essay in essays if len(essay) > length]
    chosen = (long[index % len(long)] for index in range(count))
    return [e[(start := rng.integers(len(e) - length)) : start + length] for e in chosen]


def stored(model: Model, texts: list[Sample], length: int, keys: bool) -> torch.Tensor:
    """Each text's pooled embedding, with the weights that are stored beside it."""
    if not keys:
        texts = list(map(without_keys, texts))
    pieces = [text[at : at + length] for text in texts for at in range(0, len(text), length)]
    embedded, each = model.embed(pieces), len(pieces) // len(texts)
    pooled = [pool(embedded[at : at + each]) for at in range(0, len(embedded), each)]
    return torch.tensor(np.array([[*e.vector, *np.log1p(e.weights)] for e in pooled])).float()


def contents(texts: list[Sample]) -> np.ndarray:
    """[text, key or pair of keys]: whether the text holds it."""
    places = np.full(256, -1)
    places[KEYS] = np.arange(len(KEYS))
    held = np.zeros((len(texts), len(KEYS) * (1 + len(KEYS))), bool)
    for row, text in zip(held, texts, strict=True):
        keys = places[text.codes]
        row[keys[keys >= 0]] = True
        row[(len(KEYS) * (1 + keys[:-1]) + keys[1:])[(keys[:-1] >= 0) & (keys[1:] >= 0)]] = True
    return held


def attacker(inputs: torch.Tensor, held: np.ndarray, steps: int) -> nn.Module:
    torch.manual_seed(0)
    width, targets = inputs.shape[1], torch.tensor(held).float()
    network = nn.Sequential(
        nn.BatchNorm1d(width),
        nn.Linear(width, 256),
        nn.GELU(),
        nn.Dropout(0.2),
        nn.Linear(256, held.shape[1]),
    )
    network[-1].bias.data = targets.mean(0).logit(1e-4)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, steps)
    for rows in torch.randint(len(inputs), (steps, 256)):
        optimiser.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(network(inputs[rows]), targets[rows])
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def measure(model: Model, essays: dict, case: tuple[int, int, bool], examples: int) -> list[str]:
    length, samples, keys = case
    train = draw(essays["train"], examples // samples, length * samples)
    test = draw(essays["test"], CANDIDATES, length * samples)
    seen = contents(train)
    doubt = seen.mean(0) * (1 - seen.mean(0))
    asked = np.concatenate(
        [np.arange(len(KEYS)), len(KEYS) + np.argsort(-doubt[len(KEYS) :])[:PAIRS]]
    )
    seen, truth = seen[:, asked], contents(test)[:, asked]
    network = attacker(stored(model, train, length, keys), seen, steps=len(train) // 25)
    with torch.inference_mode():
        logits = network(stored(model, test, length, keys)).numpy()
    letters = [
        roc_auc_score(truth[:, n], logits[:, n]) for n in range(26) if 0 < truth[:, n].mean() < 1
    ]
    # How much likelier each candidate's contents are than they would be without the embedding.
    prior = torch.tensor(seen.mean(0)).logit(1e-4).numpy()
    support = (logits - prior) @ truth.T
    support = (support - support.mean(0)) / support.std(0).clip(1e-9)
    ranks = (support >= support.diagonal()[:, None]).sum(1)
    return [
        f"{np.mean(letters):.2f}",
        *(f"{np.mean(ranks <= n):.1%}" for n in (1, 10)),
        f"{np.median(ranks):.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("klicke", type=Path, help="A folder with train.parquet and test.parquet.")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--examples", type=int, default=30_000, help="Samples to learn from.")
    options = parser.parse_args()
    model, essays = load_model(options.model), {}
    for part in ("train", "test"):
        people = read_sessions(options.klicke / f"{part}.parquet")
        essays[part] = [sessions[0] for sessions in people.values()]
    print(f"| Typing | AUC: is a letter in it? | First of {CANDIDATES} | Top ten | Median rank |")
    for case in CASES:
        what = f"{case[1]} x {case[0]} keystrokes{'' if case[2] else ', no key codes'}"
        print(
            "|",
            " | ".join([what, *measure(model, essays, case, options.examples)]),
            "|",
            flush=True,
        )
