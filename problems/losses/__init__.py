"""The losses, one module each."""

from .base import DataFit, Loss
from .cox import Cox
from .hessian import Hessian
from .logistic import Logistic
from .multinomial import Multinomial
from .poisson import Poisson
from .squared import Squared

__all__ = ["LOSSES", "Cox", "DataFit", "Hessian", "Logistic", "Loss", "Multinomial", "Poisson", "Squared"]

LOSSES: dict[str, type[Loss]] = {loss.name: loss for loss in (Squared, Logistic, Multinomial, Poisson, Cox)}
