"""Real PyTorch tensors."""

from importlib import import_module

import numpy as np
import pytest

import corank
from support import allow_ties, assert_identical, blobs

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*([Ss]parse|nested).*:UserWarning")

POINTS, EMBEDDING, LABELS = blobs(60, 8)
DATA = torch.tensor(np.maximum(POINTS, -0.5) + 0.5).bfloat16().double()  # so that every type holds it

FORMS = {
    "tracked": lambda data: data.clone().requires_grad_(),
    "float32": torch.Tensor.float,
    "bfloat16": torch.Tensor.bfloat16,
    "negated view": lambda data: torch.complex(data, -data).conj().imag,
    "coo": torch.Tensor.to_sparse,
    "csr": torch.Tensor.to_sparse_csr,
    "csc of bfloat16": lambda data: data.bfloat16().to_sparse_csc(),
    "dense rows in a sparse tensor": lambda data: data.to_sparse(1),
    "list of bfloat16 rows": lambda data: list(data.bfloat16()),
    "list of tracked rows": lambda data: list(data.clone().requires_grad_()),
}


@allow_ties
@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_every_form_gives_the_float64_result(form):
    assert_identical(corank.analyze(form(DATA), EMBEDDING), corank.analyze(DATA.numpy(), EMBEDDING))


@pytest.mark.parametrize(
    "form", [list, lambda labels: labels, lambda labels: list(labels[:, None]), lambda labels: list(labels.bfloat16())]
)
def test_labels_in_tensors(form):
    found = corank.roc_auc(EMBEDDING, form(torch.tensor(LABELS)))
    assert found.per_label == corank.roc_auc(EMBEDDING, LABELS).per_label


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: DATA * 1j, "complex"),
        (lambda: list(DATA * 1j), "complex"),
        (lambda: DATA.to("meta"), "without values"),
        (lambda: torch.nested.nested_tensor(list(DATA)), "nested"),
    ],
)
def test_tensors_that_are_not_real_points(make, message):
    with pytest.raises(corank.InputError, match=message):
        corank.analyze(make(), EMBEDDING)


@allow_ties
def test_nanosecond_times():
    offsets = 1000 * torch.arange(60) ** 2
    assert corank.auc_log_rnx(1_700_000_000_000_000_000 + offsets, offsets) == 1


def test_sums_use_nothing_that_a_gpu_refuses_when_it_must_be_deterministic(monkeypatch):
    bincount = torch.bincount

    def as_on_a_gpu(bins, weights=None, minlength=0):
        assert weights is None
        return bincount(bins, None, minlength)

    monkeypatch.setattr(import_module("array_api_compat.torch"), "bincount", as_on_a_gpu)
    options = {"labels": LABELS, "extra": ("silhouette", "non_metric_stress")}
    torch.use_deterministic_algorithms(True)
    try:
        found = corank.analyze(POINTS, EMBEDDING, device="torch:cpu", **options).summary()
    finally:
        torch.use_deterministic_algorithms(False)
    np.testing.assert_allclose(found["value"], corank.analyze(POINTS, EMBEDDING, **options).summary()["value"], 1e-9)
