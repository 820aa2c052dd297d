"""Calls of each peer as its own user would write them, sharing no code with the adapters.

Each takes the user's own copy of X, y and decreasing λ, and gives the coefficients at the last λ. A call for
another process is the text of an expression in X, y and lams.
"""

from types import ModuleType

import numpy as np

from ...problems.arrays import Floats

TOL = 1e-7  # in each peer's own units, for adapter and direct call alike
NO_CAP = 10**9


def sklearn_estimator(X: Floats, y: Floats, lams: Floats) -> Floats:
    from sklearn.linear_model import Lasso

    model = Lasso(lams[-1], precompute=len(X) > X.shape[1], copy_X=False, tol=TOL, max_iter=NO_CAP)
    return np.asarray(model.fit(X, y).coef_)


def sklearn_unchecked(X: Floats, y: Floats, lams: Floats) -> Floats:
    from sklearn.linear_model import lasso_path

    X -= X.mean(axis=0)
    y = y - y.mean()
    if len(X) > X.shape[1]:
        data: dict[str, object] = {"X": X, "y": y, "precompute": X.T @ X, "Xy": X.T @ y}
    else:
        data = {"X": np.asfortranarray(X), "y": y, "precompute": False}
    return np.asarray(lasso_path(**data, alphas=lams, tol=TOL, max_iter=NO_CAP, check_input=False)[1][:, -1])


def lars(X: Floats, y: Floats, lams: Floats) -> Floats:
    from sklearn.linear_model import lars_path

    X -= X.mean(axis=0)
    settings = {"Gram": "auto", "method": "lasso", "max_iter": 2000, "return_path": False}
    return np.asarray(lars_path(X, y - y.mean(), alpha_min=lams[-1], **settings)[2])


def celer(X: Floats, y: Floats, lams: Floats) -> Floats:
    from celer import celer_path

    X -= X.mean(axis=0)
    return np.asarray(
        celer_path(X, y - y.mean(), "lasso", alphas=lams, tol=TOL, prune=True, max_iter=100)[1][:, -1]
    )


def skglm_path(X: Floats, y: Floats, lams: Floats) -> Floats:
    from skglm import Lasso

    return np.asarray(Lasso(tol=TOL).path(X, y, lams)[1][:-1, -1])


def skglm_gram(X: Floats, y: Floats, lams: Floats) -> Floats:
    from skglm.penalties import L1
    from skglm.solvers import GramCD

    X -= X.mean(axis=0)
    return np.asarray(GramCD(tol=TOL, max_iter=NO_CAP).solve(X, y - y.mean(), None, L1(lams[-1]))[0])


def liblinear(X: Floats, y: Floats, lams: Floats, solver: str = "liblinear") -> Floats:
    from sklearn.linear_model import LogisticRegression

    settings = {"l1_ratio": 1, "fit_intercept": False, "tol": TOL, "max_iter": NO_CAP, "random_state": 0}
    return np.asarray(
        LogisticRegression(alpha=len(X) * lams[-1], solver=solver, **settings).fit(X, y).coef_[0]
    )


def saga(X: Floats, y: Floats, lams: Floats) -> Floats:
    return liblinear(X, y, lams, "saga")


def newton_cd(X: Floats, y: Floats, lams: Floats) -> Floats:
    return liblinear(X, y, lams, "auto")


def cvxpy(X: Floats, y: Floats, lams: Floats) -> Floats:
    """Equal parts of the lasso and of total variation."""
    import cvxpy

    cp: ModuleType = cvxpy  # its functions are only partly annotated
    coef = cp.Variable(X.shape[1])
    penalty = (cp.norm1(coef) + cp.tv(coef)) / 2
    objective = cp.sum_squares(X @ coef + cp.Variable() - y) / (2 * len(X)) + lams[-1] * penalty
    cp.Problem(cp.Minimize(objective)).solve(
        solver="CLARABEL", tol_gap_abs=TOL, tol_gap_rel=TOL, tol_feas=TOL
    )
    return np.asarray(coef.value)


def slope_weights(p: int) -> Floats:
    return np.linspace(2, 1, p)


def sortedl1(X: Floats, y: Floats, lams: Floats) -> Floats:
    from sortedl1 import Slope

    model = Slope(slope_weights(X.shape[1]), lams[-1], tol=TOL, max_iter=NO_CAP, hybrid_cd_type="cyclical")
    return np.ravel(model.fit(X, y).coef_)


def _r_child(package: str, coef: str, before: str = "") -> str:
    """`before` is off the clock, and `coef` is an expression in the call's `fit`."""
    return f"""
source(Sys.getenv("GAPBENCH_WIRE_R")); suppressPackageStartupMessages(library({package}))
serve(function(X, request) {{
  call <- str2lang(request$call); {before}
  run <- timed(eval(call, request))
  fit <- run$value
  list(coef = as.array({coef}), seconds = run$seconds)
}})
"""


GLMNET_CHILD = _r_child("glmnet", "fit$beta[, ncol(fit$beta)]", "glmnet.control(fdev = 0, devmax = 1)")
GRPREG_CHILD = _r_child("grpreg", "fit$beta[-1, ncol(fit$beta)]")
SOFTIMPUTE_CHILD = _r_child(
    "softImpute",
    "fit$u %*% (fit$d * t(fit$v))",
    'set.seed(0); X <- as(replace(request$y, request$y == 0, NA), "Incomplete")',  # y has 0 where unobserved
)
PYTHON_CHILD = """
import time, adelie, numpy
from gapbench_wire import serve

def answer(X, call, **request):
    call, names = compile(call, "call", "eval"), {"X": X, "ad": adelie, "np": numpy, **request}
    began = time.perf_counter()
    fit = eval(call, names)
    seconds = time.perf_counter() - began
    return {"coef": fit.betas[-1].toarray()[0], "seconds": seconds}

serve(answer)
"""


def glmnet(family: str, more: str = "") -> str:
    y = "cbind(time = y[, 1], status = y[, 2])" if family == "cox" else "y"
    settings = f'standardize = FALSE, cox.ties = "breslow", control = list(thresh = {TOL}{more})'
    return f'glmnet(X, {y}, "{family}", lambda = lams, {settings})'


GROUP_SIZE = 5
GRPREG = f"grpreg(X, as.vector(y), ceiling(1:ncol(X) / {GROUP_SIZE}), lambda = as.vector(lams), eps = {TOL})"
SOFTIMPUTE = f"softImpute(X, rank.max = 10, lambda = nrow(X) * lams[1], thresh = {TOL}, maxit = {NO_CAP})"
ADELIE_SETTINGS = "lmda_path=lams, early_exit=False, progress_bar=False"
ADELIE_COVARIANCE = (
    "ad.gaussian_cov(np.cov(X.T, bias=True).T, (y - y.mean()) @ X / len(y), "
    f"tol={TOL} * y.var(), {ADELIE_SETTINGS})"
)


def adelie(family: str) -> str:
    cox = 'np.zeros(len(y)), y[:, 0].copy(), y[:, 1].copy(), tie_method="breslow"'
    glm = f"ad.glm.{family}({cox if family == 'cox' else 'y'})"
    return f"ad.grpnet(X, {glm}, tol={TOL}, irls_tol={TOL}, {ADELIE_SETTINGS})"
