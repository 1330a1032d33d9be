"""What the settings of every command have in common."""

import hashlib
import shlex
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import ValidationError

from cap_core.base.errors import CapError, check_choice, describe_invalid
from cap_core.base.records import Record

DTYPES = ("float32", "bfloat16", "float16")


class Settings(Record):
    """What a command was asked to do. A field added later must default to today's behaviour."""

    COMMAND: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]]
    """The fields that name input files."""
    QUIET: ClassVar[tuple[str, ...]] = ()
    """Variants, which a command names only where they are not the default."""

    model: str

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise CapError(f"Bad {cls.COMMAND} setting: {describe_invalid(error)}.") from None

    @property
    @abstractmethod
    def source(self) -> str:
        """The name of the task, corpus or file that is read."""

    def folder_name(self) -> str:
        """A name that is the same for equal settings, so that a repeated command resumes."""
        digest = hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()
        return f"{Path(self.model).name}-{Path(self.source).stem}-{digest[:6]}"

    def relative_to(self, folder: Path) -> Self:
        """The same settings, with their input files looked for from ``folder``."""
        named = {name: getattr(self, name) for name in self.FILES}
        return self.model_copy(update={n: str(folder / f) for n, f in named.items() if f})

    def command(self, out: Path | None) -> str:
        words = ["cap-explorer", self.COMMAND]
        for name, value in self.model_dump().items():
            if isinstance(value, str) and name in self.QUIET and value == self._default(name):
                continue
            flag = "level" if name == "levels" else name.replace("_", "-")
            if isinstance(value, bool):
                if value != self._default(name):
                    words.append(f"--{flag}" if value else f"--no-{flag}")
            elif value is not None:
                listed = value if isinstance(value, tuple) else [value]
                words += [f"--{flag}", ",".join(map(str, listed))]
        return shlex.join([*words, "--out", out.resolve().name] if out else words)

    @classmethod
    def _default(cls, name: str) -> Any:
        return cls.model_fields[name].default


def in_order(what: str, chosen: tuple[str, ...], allowed: tuple[str, ...]) -> tuple[str, ...]:
    for value in chosen:
        check_choice(what, value, allowed)
    return tuple(value for value in allowed if value in chosen)
