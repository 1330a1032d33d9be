"""How an option is declared, and what follows from the declaration.

An option is a field of a frozen record: ``name: type = option(default, help)``. The command's flag
(precompute/options.py), the library's keyword, the manifest's field and the app's input
(app/widgets/variant_form.py) are all made from that line.
"""

import hashlib
import inspect
import shlex
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_core import PydanticCustomError, to_json

from cap_core.base.errors import CapError, check_choice, describe_invalid
from cap_core.base.names import model_name
from cap_core.base.records import Record


@dataclass(frozen=True, eq=False)
class Option:
    """What is declared about one option. A field left as None is made from its name or help."""

    help: str
    choices: Collection[str] = ()
    """Checked, and listed after the help. A mapping gives each one's name in the app."""
    for_task: Any = None
    """The default under ``--task``, if the paper's rule differs from the one for a user's text."""
    least: int | None = None
    flag: str | None = None
    departs: str | Callable[[Any], str | None] | None = None
    """How results are labelled where a pooling option is not the paper's. Empty for no label."""
    label: str | None = None
    """Of its input in the app. Empty for no input."""
    key: str | None = None
    """Its name in the app's links."""
    placeholder: str | None = None
    """An example, shown in an empty input."""
    most_in_app: int | None = None

    @property
    def described(self) -> str:
        return f"{self.help} Choose from: {', '.join(self.choices)}." if self.choices else self.help


def option(default: Any, help: str, choices: Collection[str] = (), **more: Any) -> Any:
    """Declare a field of ``Options``. See ``Option`` for what more can be said of it."""
    field = Field(default)
    field.metadata.append(Option(help, choices, **more))
    return field


class Options(Record):
    """A group of options."""

    COMMAND: ClassVar[str]

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise CapError(f"Bad {cls.COMMAND} setting: {describe_invalid(error)}.") from None

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        found = {}
        for name, field in cls.model_fields.items():
            attached = (m for m in field.metadata if isinstance(m, Option))
            declared = next(attached, Option(""))  # a field that is only stored has none
            found[name] = replace(
                declared,
                flag=declared.flag or name.replace("_", "-"),
                key=declared.key or name,
                label=declared.help.removesuffix(".") if declared.label is None else declared.label,
            )
        return found

    @classmethod
    def default(cls, name: str) -> Any:
        return cls.model_fields[name].default

    @classmethod
    def task_defaults(cls) -> dict[str, Any]:
        """The defaults that take the place of the usual ones when a task is named."""
        options = cls.options().items()
        return {name: each.for_task for name, each in options if each.for_task is not None}

    @classmethod
    def add_keywords(cls, function: Any, without: Collection[str] = ()) -> None:
        """Spell out a function's closing ``**options`` in its signature and its docstring."""
        signature = inspect.signature(function)
        *parameters, rest = signature.parameters.values()
        lines = [inspect.getdoc(function) or ""]
        for name, declared in cls.options().items():
            if name not in without:
                lines.append(f"    {name}: {declared.described}")
            if name not in (*without, *signature.parameters):
                field = cls.model_fields[name]
                typed = {"default": field.default, "annotation": field.annotation}
                parameters.append(inspect.Parameter(name, rest.KEYWORD_ONLY, **typed))
        function.__signature__ = signature.replace(parameters=parameters)
        function.__doc__ = "\n".join(lines)

    def changed(self) -> dict[str, Any]:
        """The options that differ from the defaults that apply to them."""
        defaults = {name: self.default(name) for name in self.options()}
        if getattr(self, "task", None):
            defaults |= self.task_defaults()
        values = {name: getattr(self, name) for name in defaults}
        return {name: value for name, value in values.items() if value != defaults[name]}

    def flags(self, names: Iterable[str]) -> list[str]:
        """These options as they are typed in a command."""
        words = []
        for name in names:
            flag, value = self.options()[name].flag, getattr(self, name)
            if isinstance(value, bool):
                if value != self.default(name):
                    words.append(f"--{flag}" if value else f"--no-{flag}")
            elif value is not None:
                words += [f"--{flag}", as_typed(value)]
        return words

    @model_validator(mode="before")
    @classmethod
    def _with_task_defaults(cls, given: Any) -> Any:
        has_task = isinstance(given, dict) and given.get("task")
        return cls.task_defaults() | given if has_task else given

    @field_validator("*")
    @classmethod
    def _as_declared(cls, value: Any, info: ValidationInfo) -> Any:
        """Check a value against its declaration.

        A list is also put in one order, so that equal settings give one folder.
        """
        name = str(info.field_name)
        declared, several = cls.options()[name], isinstance(value, tuple)
        if value is None:
            return value
        if declared.least is not None and value < declared.least:
            raise PydanticCustomError("least", f"give at least {declared.least}, not {value}")
        what = (name.removesuffix("s") if several else name).replace("_", " ")
        if several and not value:
            raise CapError(f"No {what} was given. Give at least one. {declared.described}")
        if declared.choices:
            for each in value if several else [value]:
                check_choice(what, each, declared.choices)
        if not several:
            return value
        return tuple(
            sorted(set(value), key=list(declared.choices).index if declared.choices else None)
        )


DTYPES = ("float32", "bfloat16", "float16")
MODEL_HELP = "A Hugging Face hub name, perhaps as NAME@REVISION, or a local folder."


def dtype_option() -> Any:
    return option("float32", "The precision to run in.", DTYPES)


class Settings(Options):
    """All that a command which makes a folder was asked to do."""

    FILES: ClassVar[tuple[str, ...]]
    """The options that name input files."""
    QUIET: ClassVar[tuple[str, ...]] = ()
    """Variants, which a command names only where they are not the default."""

    model: str

    @property
    @abstractmethod
    def source(self) -> str:
        """The name of the task, corpus or file that is read."""

    def folder_name(self) -> str:
        """A name that is the same for equal settings, so that a repeated command resumes."""
        digest = hashlib.sha256(to_json(self.changed())).hexdigest()
        return f"{model_name(self.model).replace('/', '-')}-{Path(self.source).stem}-{digest[:6]}"

    def relative_to(self, folder: Path) -> Self:
        """The same settings, with their input files looked for from ``folder``."""
        named = {name: getattr(self, name) for name in self.FILES}
        return self.model_copy(update={n: str(folder / f) for n, f in named.items() if f})

    def unsaid(self) -> set[str]:
        """The options that a command which repeats this run can leave out."""
        return set(self.QUIET) - self.changed().keys()

    def command(self, out: Path | None) -> str:
        """The command that makes this again."""
        unsaid = self.unsaid()
        flags = self.flags(name for name in self.options() if name not in unsaid)
        destination = ["--out", out.resolve().name] if out else []
        return shlex.join(["cap-explorer", self.COMMAND, *flags, *destination])


def as_typed(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
