"""What is solved: designs, losses, penalties, and the certificate that judges an answer."""

import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

from .arrays import unknown
from .certificate import Certificate, certify
from .losses import LOSSES, Cox, Logistic, Loss, Multinomial, Poisson, Squared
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
)
from .problem import Problem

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
    "Logistic",
    "Loss",
    "Multinomial",
    "NuclearNorm",
    "Penalty",
    "Poisson",
    "Problem",
    "Squared",
    "certify",
    "loss_named",
    "penalty_named",
]

Part = TypeVar("Part")


def loss_named(name: str, /, **options: Any) -> Loss:
    return _build("loss", LOSSES, name, options)


def penalty_named(name: str, /, **options: Any) -> Penalty:
    return _build("penalty", PENALTIES, name, options)


def _build(kind: str, known: Mapping[str, type[Part]], name: str, options: dict[str, Any]) -> Part:
    if (chosen := known.get(str(name).lower())) is None:
        raise unknown(kind, name, known)
    fields = inspect.signature(chosen).parameters
    for option in options.keys() - fields.keys():
        raise unknown(f"option of the {name} {kind}", option, fields)
    for field in fields.values():
        if field.default is field.empty and field.name not in options:
            raise ValueError(f"the {name} {kind} needs the option {field.name!r}")
    return chosen(**options)
