"""How kernels are compiled: cached on disk, free of the GIL and of reference counting."""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.extending import overload, overload_method, register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Sums may be reordered, so that they vectorise, but NaN and infinity keep their meaning. Without
# numba's runtime a kernel cannot allocate, and in return pays no atomic count for each array view.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_PACKAGE = __name__.partition(".")[0] + "."
_IN_KERNELS = "jit.py", "arrays.py", "plan.py"  # they define none, but settings that are compiled in
_CONFIG: Any = numba.config
_METHODS: dict[str, dict[type, Any]] = {}


class _Unfinished(JITCodeLibrary):
    """Code that runs only inside its callers. numba would optimise and assemble it again at each level of calls."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        super().__init__(typing, target, _Unfinished(target.codegen(), "part"), *others)  # type: ignore[no-untyped-call]


_PART: Any = {"no_cpython_wrapper": True, "pipeline_class": _PartCompiler, **_OPTIONS}
_INLINED: Any = {"forceinline": True, **_PART}


class _Kernel(CPUDispatcher):
    """Python calls the finished code, while other kernels take in the unfinished."""

    @cached_property
    def _part(self) -> Any:
        # Unless told not to, it would inherit `forceinline` from its first caller, which is slow to compile.
        return numba.njit(forceinline=False, **_PART)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._part)


@cache
def _cache_folder(package: str) -> str:
    """numba misses edits to a callee in another file, so the folder is named after all the sources."""
    root = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for path in sorted(path for name in {"problems", package} for path in (root / name).rglob("*.py")):
        if (
            re.search(rb"\n@(kernel|inlined|either|intrinsic)", source := path.read_bytes())
            or path.name in _IN_KERNELS
        ):
            digest.update(source)
    return str(Path(_CONFIG.CACHE_DIR or user_cache_path("gapbench")) / digest.hexdigest()[:16])


class _Cache(FunctionCache):
    """Leaves out whatever is compiled for a user's own kernel type, whose edits the folder's name would miss."""

    def save_overload(self, sig: Any, data: Any) -> None:
        if not _has_foreign_type(sig):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def _has_foreign_type(kinds: Any) -> bool:
    tuples: list[Any] = [kind for kind in kinds if isinstance(kind, types.BaseTuple)]
    modules = [kind.instance_class.__module__ for kind in tuples if hasattr(kind, "instance_class")]
    return not all(module.startswith(_PACKAGE) for module in modules) or any(map(_has_foreign_type, tuples))


def kernel(function: Function) -> Function:
    """Compile `function` when it is first called, or load it from the disk cache."""
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled.__class__ = _Kernel
    if function.__module__.startswith(_PACKAGE):
        usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, _cache_folder(function.__module__.split(".")[1])
        try:
            compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
        finally:
            _CONFIG.CACHE_DIR = usual
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of kernels, which Python never calls."""
    return cast(Function, numba.njit(**_INLINED)(function))


def either(function: Function) -> Function:
    """Runs as Python when Python calls it, and is compiled when a kernel does."""
    return register_jitable(**_INLINED)(function)


def by_order(by_column: Function, by_row: Function) -> Function:
    """The one of two kernels that suits the memory order of its first argument. The other is never compiled."""

    def either_order(X: Any, *others: Any) -> Any:
        return (by_column if X.flags.f_contiguous else by_row)(X, *others)

    @overload(either_order, jit_options=_INLINED, strict=False)
    def _(X: Any, *others: Any) -> Any:
        chosen = by_column if X.layout == "F" else by_row
        return lambda X, *others: chosen(X, *others)

    return cast(Function, either_order)


def kernel_type(cls: Class) -> Class:
    """Let kernels call the methods of a NamedTuple, so that one kernel serves many such types."""
    for name, function in vars(cls).items():
        if inspect.isfunction(function) and not name.startswith("_"):
            if name not in _METHODS:
                _expose(name, inspect.signature(function), _METHODS.setdefault(name, {}))
            _METHODS[name][cls] = function
    return cls


def _expose(name: str, signature: inspect.Signature, by_class: dict[type, Any]) -> None:
    def choose(self: Any, *arguments: Any) -> Any:
        return by_class[self.instance_class]

    choose.__signature__ = signature  # type: ignore[attr-defined]
    # Not BaseNamedTuple: there a method would hide a field of the same name in anyone's NamedTuple.
    overload_method(types.BaseTuple, name, jit_options=_INLINED, strict=False)(choose)  # type: ignore[call-arg]
