"""A user's own Python: importing a file, and knowing when it or a module beside it has changed."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).resolve().parent.parent


def installed(kind: str) -> dict[str, EntryPoint]:
    """What other packages offer as "solvers" or "problems"."""
    return {point.name: point for point in entry_points(group=f"gapbench.{kind}")}


def split_reference(reference: str) -> tuple[str, str] | None:
    """The two parts of FILE.py or FILE.py:NAME; None for anything else."""
    if reference.endswith(".py"):
        return reference, ""
    file, _, name = reference.rpartition(":")
    return (file, name) if file.endswith(".py") else None


def import_file(file: Path) -> ModuleType:
    """Run a file as a module that can import its neighbours. It never comes from stale bytecode."""
    if str(file.parent) not in sys.path:
        sys.path.insert(0, str(file.parent))
    module = ModuleType(file.stem if file.stem not in sys.modules else f"{file.stem}_from_file")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def local_modules() -> dict[str, Path]:
    """The imported modules that are not Python's, gapbench's or an installed library's."""
    files = {name: vars(module).get("__file__") for name, module in sys.modules.copy().items() if module}
    return {name: Path(file) for name, file in files.items() if file and _is_local(file)}


def hash_sources(files: Iterable[Path]) -> str:
    """A hash of these files and of the local modules that they import, inside functions too."""
    roots = [Path(entry) for entry in sys.path if entry and _is_local(f"{entry}/")]
    hashes: dict[Path, str] = {}
    pending = list(files)
    while pending:
        if (file := pending.pop()) not in hashes and file.is_file():
            source = file.read_bytes()
            hashes[file] = hashlib.sha256(source).hexdigest()
            with suppress(SyntaxError, ValueError):  # an extension module, or a file that is never imported
                pending += _imported_files(ast.parse(source), file, roots)
    return hashlib.sha256(" ".join(sorted(hashes.values())).encode()).hexdigest()


def _imported_files(tree: ast.AST, file: Path, roots: list[Path]) -> Iterator[Path]:
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
        for alias in node.names:
            for folder in file.parents[level - 1 : level] if level else roots:
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    yield folder / f"{part}.py"
                    yield from folder.glob(f"{part}.*so") if part != "*" else ()
                    folder = folder / part
                    yield folder / "__init__.py"


def _is_local(file: str) -> bool:
    return not file.startswith(_library_folders())


@cache
def _library_folders() -> tuple[str, ...]:
    ours = [PACKAGE / part for part in ("problems", "solvers", "harness")]
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(f"{folder}/" for folder in [*ours, *libraries])
