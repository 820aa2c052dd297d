"""What is solved: designs, losses, penalties, and the certificate that judges an answer."""

import inspect
from collections.abc import Mapping

from .arrays import unknown
from .certificate import Certificate, certify
from .losses import LOSSES, Cox, Huber, Logistic, Loss, Multinomial, Poisson, Squared, SquareRoot
from .low_rank import LowRank
from .penalties import (
    L1,
    MCP,
    PENALTIES,
    SCAD,
    Box,
    ElasticNet,
    FusedLasso,
    GeneralizedLasso,
    GroupLasso,
    NuclearNorm,
    Penalty,
    Slope,
)
from .problem import Problem
from .sparse_completion import SparseCompletion

__all__ = [
    "L1",
    "LOSSES",
    "MCP",
    "PENALTIES",
    "SCAD",
    "Box",
    "Certificate",
    "Cox",
    "ElasticNet",
    "FusedLasso",
    "GeneralizedLasso",
    "GroupLasso",
    "Huber",
    "Logistic",
    "Loss",
    "LowRank",
    "Multinomial",
    "NuclearNorm",
    "Penalty",
    "Poisson",
    "Problem",
    "Slope",
    "SparseCompletion",
    "SquareRoot",
    "Squared",
    "certify",
    "loss_named",
    "meant_by",
    "penalty_named",
]


# What glmnet, scikit-learn and others call the same things.
_OTHER_NAMES = {
    "the squared loss": "gaussian mgaussian normal least_squares squared_error quadratic mse ols linear l2",
    "the logistic loss": "binomial bernoulli binary logit log log_loss",
    "the multinomial loss": "softmax multiclass categorical cross_entropy",
    "the cox loss": "coxph survival",
    "the sqrt loss": "square_root squareroot sqrt_lasso",
    "the l1 penalty": "lasso",
    "the elastic_net penalty": "elasticnet enet",
    "the elastic_net penalty with l1_ratio=0": "ridge l2",
    "the group penalty": "group_lasso multitask multi_task l21",
    "the fused penalty": "fused_lasso",
    "the fused penalty with l1_ratio=0": "tv total_variation",
    "the generalized penalty": "generalised genlasso",
    "the nuclear penalty": "trace nuclear_norm",
    "the slope penalty": "sorted_l1 sortedl1 owl",
    "the box penalty": "nnls nonnegative",
}


def loss_named(name: str, /, **options: object) -> Loss:
    return _build("loss", LOSSES, name, options)


def penalty_named(name: str, /, **options: object) -> Penalty:
    return _build("penalty", PENALTIES, name, options)


def meant_by(kind: str, name: str) -> str | None:
    """The loss or penalty that another library's name for one stands for."""
    word = str(name).lower().replace("-", "_")
    meanings = [meaning for meaning, names in _OTHER_NAMES.items() if word in names.split()]
    return min(meanings, key=lambda meaning: kind not in meaning, default=None)


def _build[Part](kind: str, known: Mapping[str, type[Part]], name: str, options: dict[str, object]) -> Part:
    if (chosen := known.get(str(name).lower())) is None:
        raise unknown(kind, name, known, meant_by(kind, name))
    fields = inspect.signature(chosen).parameters
    for option in options.keys() - fields.keys():
        raise unknown(f"option of the {name} {kind}", option, fields)
    for field in fields.values():
        if field.default is field.empty and field.name not in options:
            raise ValueError(f"the {name} {kind} needs the option {field.name!r}")
    return chosen(**options)
