import numpy as np
from sklearn.svm import SVC

from keygait.research.systems.svm.client_svm import ClientSvms


def test_the_shared_kernel_matrix_gives_an_ordinary_svm():
    rng = np.random.default_rng(0)
    negatives, own, probes = (rng.normal(m, 3, (n, 4)) for m, n in [(0, 40), (3, 5), (1, 7)])
    svms = ClientSvms(negatives, c=0.5)
    unit = np.sqrt(negatives.var(axis=0).sum())
    plain = SVC(C=0.5, kernel="linear", class_weight={1: 8})
    plain.fit(np.vstack([negatives, own]) / unit, [0] * 40 + [1] * 5)
    decided = svms.scorer(probes)([svms.train(own)])[0]
    np.testing.assert_allclose(decided, plain.decision_function(probes / unit), atol=5e-3)
