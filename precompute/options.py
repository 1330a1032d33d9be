"""Flags: those made from each method's declared options, and those that commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Context, Option

from cap_core.base.errors import CapError
from cap_core.base.options import Options, as_typed
from cap_core.composition.options import ProbeSettings
from cap_core.pooling.sweep.options import SweepSettings

Command = Callable[..., None]


def with_settings(command: Command) -> Command:
    """Turn the parameter ``settings`` into a flag for each option that its type declares.

    The type may be a union. Its first member is used, unless a flag that it lacks is typed.
    """
    signature = inspect.signature(command)
    own = list(signature.parameters.values())
    place = list(signature.parameters).index("settings")
    kinds: tuple[type[Options], ...] = get_args(own[place].annotation) or (own[place].annotation,)
    declared_by: dict[str, type[Options]] = {}
    for kind in kinds:
        for name in kind.options():
            declared_by.setdefault(name, kind)
    own[place : place + 1] = [_parameter(kind, name) for name, kind in declared_by.items()]
    own.insert(0, inspect.Parameter("context", own[0].kind, annotation=Context))

    @wraps(command)
    def run(context: Context, **given: Any) -> None:
        values = {name: _read(kind, name, given.pop(name)) for name, kind in declared_by.items()}
        # Some defaults depend on the task or the table, so only what was typed is passed on.
        typed = {name: value for name, value in values.items() if _was_typed(context, name)}
        chosen = max((declared_by[name] for name in typed), key=kinds.index, default=kinds[0])
        command(settings=chosen.checked(**typed), **given)

    vars(run)["__signature__"] = signature.replace(parameters=own)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return run


def _was_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def _parameter(kind: type[Options], name: str) -> inspect.Parameter:
    typed: Any = kind.model_fields[name].annotation
    flag, default = kind.options()[name].flag, kind.default(name)
    if kind.model_fields[name].is_required():
        typed, default = typed | None, None
    if _part(typed, tuple):
        typed, default = str | None, default and as_typed(default)
    spelled = f"--{flag}/--no-{flag}" if default is True else f"--{flag}"
    annotation = Annotated[typed, Option(spelled, help=_help(kind, name))]
    place = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(name, place, default=default, annotation=annotation)


def _help(kind: type[Options], name: str) -> str:
    option = kind.options()[name]
    several = option.choices and _part(kind.model_fields[name].annotation, tuple)
    return f"{option.described} Several take commas." if several else option.described


def _read(kind: type[Options], name: str, given: Any) -> Any:
    """A list is typed as one word, with commas."""
    declared = kind.model_fields[name].annotation
    if given is None or not _part(declared, tuple) or given in _part(declared, Literal):
        return given
    if int not in _part(declared, tuple):
        return comma_list(given)
    try:
        return [int(part) for part in comma_list(given)]
    except ValueError:
        flag = kind.options()[name].flag
        raise CapError(f"Cannot read --{flag} {given!r}. Write numbers such as 0,8,11.") from None


def _part(declared: Any, origin: Any) -> tuple[Any, ...]:
    """The arguments of a type's ``tuple[…]`` or ``Literal[…]``, if it or its union has one."""
    return next(
        (get_args(t) for t in (declared, *get_args(declared)) if get_origin(t) is origin), ()
    )


def probe_layers(text: str) -> Any:
    return _read(ProbeSettings, "layers", text)


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


Model = Annotated[str, Option(help=_help(SweepSettings, "model"))]
Dtype = Annotated[str, Option(help=_help(SweepSettings, "dtype"))]
Columns = Annotated[str | None, Option(help=_help(SweepSettings, "columns"))]
Representations = Annotated[str, Option(help=_help(ProbeSettings, "representations"))]
ProbeLayers = Annotated[str, Option(help=_help(ProbeSettings, "layers"))]
Device = Annotated[str, Option(help="auto (CUDA, else MPS, else the CPU), cpu, mps, cuda, cuda:N.")]
Out = Annotated[
    Path | None,
    Option(help="The result folder. By default under CAP_HOME/results, where the app looks."),
]
Latex = Annotated[bool, Option("--latex", help="Print the main columns as LaTeX, in place of CSV.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Study = Annotated[str | None, Option(help="The study's name, if there are several.")]
