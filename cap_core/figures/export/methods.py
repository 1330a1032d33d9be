"""The methods of one result or several, with their caveats, commands and references."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

from cap_core.figures.export.commands import (
    arguments_of,
    commands_of,
    named_folder,
    shown_model,
    without_folders,
)
from cap_core.figures.export.contents import Contents, ExportChoices
from cap_core.figures.export.references import Reference, cited_in
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Manifest

Exported = Mapping[str, tuple[ResultFolder[Manifest], Contents]]
"""Each result and what is said of it, by its label."""

_MARKDOWN_MARKS = re.compile(
    r"[\\`*\[\]|~$^]|^[-+>]|(?<![^\W_])[_@#]|_(?![^\W_])|&(?=#?\w+;)|:(?=//)|(?<=www)\."
)
"""What could start formatting, maths, a citation, an entity or a link, but not inside a word."""


@dataclass(frozen=True)
class Methods:
    paragraphs: Sequence[str]
    caveats: Sequence[str]
    warnings: Sequence[str]
    """What the runs warned of, in their own words."""
    commands: Sequence[str]

    @property
    def references(self) -> list[Reference]:
        return cited_in(" ".join([*self.paragraphs, *self.caveats]))

    def as_markdown(self, captions: Sequence[str]) -> str:
        """``captions`` are those of the figure and the table."""
        blocks = ["# Methods", *map(_as_markdown, self.paragraphs)]
        lists = {
            "Caveats": self.caveats,
            "Warnings of the run": self.warnings,
            "Captions": captions,
        }
        for heading, texts in lists.items():
            if texts:
                blocks += [f"## {heading}", "\n".join(f"- {_as_markdown(text)}" for text in texts)]
        lines = (line for command in self.commands for line in command.splitlines())
        blocks += ["## Commands", "\n".join(f"    {line}" for line in lines)]
        cited = (f"- `{work.key}`: {_as_markdown(work.as_text())}" for work in self.references)
        blocks += ["## References", "\n".join(cited)]
        return "\n\n".join(blocks) + "\n"


def methods_of(exported: Exported, folder_name: str, choices: ExportChoices) -> Methods:
    """What all results share is said once, and the rest under each one's label."""
    sentences, caveats, warnings, commands = {}, {}, {}, []
    for label, (result, contents) in exported.items():
        manifest = result.manifest
        sentences[label] = [*_model_sentences(manifest), *contents.methods]
        caveats[label] = list(contents.caveats)
        warnings[label] = [without_folders(text, manifest) for text in manifest.warnings]
        commands += [arguments_of(*stored) for stored in commands_of(manifest)]
    if len(exported) == 1:
        [(result, _)] = exported.values()
        folder_name = named_folder(result)
    commands.append(["export", folder_name, *_flags(choices), "--out", "paper"])

    shared, own = _shared_and_own(sentences)
    paragraphs = [f"For {label}: {' '.join(said)}" for label, said in own.items()]
    if shared:
        paragraphs.append(("For every result: " if own else "") + " ".join(shared))
    return Methods(
        paragraphs=paragraphs,
        caveats=_labelled(caveats),
        warnings=_labelled(warnings),
        commands=list(dict.fromkeys(shlex.join(["cap-explorer", *words]) for words in commands)),
    )


def _model_sentences(manifest: Manifest) -> Iterable[str]:
    model = manifest.model
    name = shown_model(model.name, model.revision)
    yield f"We studied {name} (revision {model.revision}), which has {model.n_layers} blocks."
    if origin := model.tuned_from:
        yield (
            f"It is {shown_model(origin.name, origin.revision)} (revision {origin.revision}), "
            f"fine-tuned on {origin.n_train:,} items of {origin.source}."
        )
    libraries = f"Transformers {manifest.versions.get('transformers', '')}".strip()
    precision = getattr(manifest.settings, "dtype", None)
    in_precision = f" in {precision}" if precision else ""
    yield f"The model was run{in_precision} by CAP Explorer, with {libraries} (Wolf et al., 2020)."


def _flags(choices: ExportChoices) -> Iterable[str]:
    for name, value in asdict(choices).items():
        if value:
            yield f"--{name.replace('_', '-')}"
        if isinstance(value, str):
            yield value


def _shared_and_own(texts: Mapping[str, list[str]]) -> tuple[list[str], dict[str, list[str]]]:
    first, *others = texts.values()
    shared = [text for text in first if all(text in other for other in others)]
    own = {label: [text for text in said if text not in shared] for label, said in texts.items()}
    return shared, {label: said for label, said in own.items() if said}


def _labelled(texts: Mapping[str, list[str]]) -> list[str]:
    shared, own = _shared_and_own(texts)
    return [*shared, *(f"For {label}: {text}" for label, said in own.items() for text in said)]


def _as_markdown(text: str) -> str:
    """Text that Markdown shows as it is, in one paragraph."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split())).replace("<", "&lt;")
