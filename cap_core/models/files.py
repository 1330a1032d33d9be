"""Find a model's files in a local folder or the Hugging Face cache, or download them."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    OfflineModeIsEnabled,
    RevisionNotFoundError,
)
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from safetensors import safe_open
from tqdm import tqdm

from cap_core.base import settings
from cap_core.base.errors import CapError
from cap_core.base.names import is_commit, split_revision
from cap_core.base.progress import Progress, silent
from cap_core.models.families import read_config
from cap_core.models.provenance import TUNING_FILE, read_tuning

Check = Callable[[str, Path], object]
"""Gets a model's name and config.json, and may refuse it before its weights are fetched."""

_CONNECT_SECONDS = 8
_REVISION = re.compile(r"\w[\w.+-]{0,199}(/\w[\w.+-]{0,199}){0,9}")
"""It becomes a path in the hub's cache, so no part of it may be ``..``."""
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt", "spm.model")
_OTHER_VOCABULARIES = ("spiece.model", "sentencepiece.bpe.model")
"""These are read only if there is no tokenizer.json, and only then are they part of a revision."""
_TOKENIZER_EXTRAS = (
    "merges.txt",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
_SETTINGS = ("chat_template.jinja", "generation_config.json")


@dataclass(frozen=True)
class ModelFiles:
    name: str
    """The hub name with any @REVISION, the name under CAP_HOME/models, or an absolute path."""
    folder: Path
    from_hub: bool

    def revision(self) -> str:
        """The hub's commit, or a hash of a local folder's config, tokenizer and weights."""
        if self.from_hub:
            return self.folder.name
        names = [*_VOCABULARIES, *_TOKENIZER_EXTRAS]
        if not (self.folder / "tokenizer.json").exists():
            names += _OTHER_VOCABULARIES
        tokenizer = [name for name in names if (self.folder / name).exists()]
        files = ["config.json", *tokenizer, *_weight_files(self.folder)]
        return f"sha256:{digest_of(self.folder / file for file in files)}"


def digest_of(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def check_embeddable(name: str, config_file: Path) -> None:
    from transformers import AutoConfig  # a page may look for a model without waiting for torch

    model_type = read_config(name, config_file)["model_type"]
    try:
        config = AutoConfig.from_pretrained(config_file.parent, trust_remote_code=False)
    except (ValueError, OSError):
        config = None
    if config is None or config.is_encoder_decoder or not hasattr(config, "vocab_size"):
        raise CapError(
            f"{name} is a {model_type!r} model, which cannot be probed. Choose a text encoder or "
            "decoder that Transformers has built in, such as BERT, RoBERTa, DeBERTa or GPT-2."
        )


def locate_model(
    name: str, check: Check = read_config, commit: str | None = None
) -> ModelFiles | None:
    """The model if it is on disk, or None for a hub name that is not. Never uses the network.

    ``name`` is a folder if there is one, even with an @ in it. Otherwise it is a name on the hub,
    perhaps as ``NAME@REVISION``. A ``commit`` takes the place of that revision.
    """
    if not name.strip():
        raise CapError(f"The model's name is empty. Try {settings.DEFAULT_MODEL}.")
    if folder := _as_folder(name):
        _check_local(name, folder, check)
        return ModelFiles(str(folder), folder, from_hub=False)
    if folder := _fine_tuned(name):
        _check_local(name, folder, check)
        return ModelFiles(name, folder, from_hub=False)
    repository, revision = _on_hub(name)
    config = try_to_load_from_cache(repository, "config.json", revision=commit or revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    check_undamaged([Path(config)])
    check(name, Path(config))
    return None if missing_part(folder) else ModelFiles(name, folder, from_hub=True)


def _check_local(name: str, folder: Path, check: Check) -> None:
    tuning = read_tuning(folder)
    if tuning and tuning.validation_losses is None:
        raise CapError(f"{name} is not fully trained. Finish it with: {tuning.command}")
    check_undamaged([folder / "config.json"])
    check(name, folder / "config.json")
    if missing := missing_part(folder):
        raise CapError(f"The folder {name} lacks {missing}. Write it with save_pretrained.")


def _on_hub(name: str) -> tuple[str, str | None]:
    """The repository and the revision of a name that is no folder's."""
    repository, revision = split_revision(name)
    before_revision = name.rpartition("@")[0]
    if before_revision and (_as_folder(before_revision) or _fine_tuned(before_revision)):
        raise CapError(
            f"{before_revision} is a local folder, and only a model on the hub has revisions. "
            "Give the folder of the checkpoint itself."
        )
    try:
        validate_repo_id(repository)
    except HFValidationError:
        raise CapError(
            f"Unknown model {name!r}: it is neither a folder nor a hub name such as "
            f"{settings.DEFAULT_MODEL}."
        ) from None
    if revision is not None and not _REVISION.fullmatch(revision):
        raise CapError(
            f"Cannot read the revision in {name!r}. After the @, write a branch, a tag or a "
            "commit, as in EleutherAI/pythia-160m@step1000."
        )
    return repository, revision


def fetch_model(
    name: str,
    progress: Progress = silent,
    check: Check = read_config,
    *,
    weights: bool = True,
    revision: str | None = None,
) -> ModelFiles:
    """The model's files, downloaded first if they are not on disk.

    ``revision`` is a manifest's. That commit is fetched even if its branch has moved on.
    """
    commit = revision if is_commit(revision) else None
    if found := locate_model(name, check, commit):
        return found
    wanted = f"{name} (revision {commit[:10]}, as in the stored result)" if commit else name
    if settings.data_source() == "disk":
        raise CapError(
            f"The model {wanted} is not on disk, and CAP_DATA_SOURCE=disk forbids downloads. "
            "Unset it, or give a local folder."
        )
    repository, asked = split_revision(name)
    try:
        return _download(name, commit or asked, progress, check, weights)
    except RevisionNotFoundError:
        if commit:
            raise CapError(
                f"The model hub no longer offers {wanted}. Make that result afresh."
            ) from None
        raise CapError(
            f"{repository} has no revision {asked or 'main'!r} on the model hub. Its page lists "
            "its branches and tags under “Files and versions”."
        ) from None
    except GatedRepoError:
        raise CapError(
            f"{repository} is gated. Accept its terms on its Hugging Face page, then log in with "
            "`hf auth login` or set HF_TOKEN."
        ) from None
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status not in (401, 403, 404):
            raise CapError(f"The model hub answered HTTP {status} for {name}. Try again.") from None
        spelled = " of the name and of the revision" if asked else ""
        raise CapError(
            f"Unknown model {name!r}: it is not a folder, and the model hub does not offer it "
            f"(HTTP {status}). Check the spelling{spelled}. For a private or gated model, get "
            "access on its page and set HF_TOKEN."
        ) from None
    # The hub's Xet downloader raises a plain RuntimeError, whatever went wrong.
    except (httpx2.TransportError, OfflineModeIsEnabled, OSError, RuntimeError) as error:
        from_xet = isinstance(error, RuntimeError)
        xet = " HF_HUB_DISABLE_XET=1 downloads another way." if from_xet else ""
        raise CapError(
            f"The model {wanted} is not on disk, and could not be downloaded from the model hub "
            f"({error}). Check the name, the connection and the free space in HF_HOME, or give a "
            f"local folder.{xet}"
        ) from None


def _download(
    name: str, revision: str | None, progress: Progress, check: Check, with_weights: bool
) -> ModelFiles:
    """File by file, so that the config is checked first and only one kind of weights is fetched.

    The hub's ``snapshot_download`` does neither, and waits on a dead connection without end.
    """
    repository = split_revision(name)[0]
    info = HfApi().model_info(repository, revision=revision, timeout=_CONNECT_SECONDS)
    offered = {sibling.rfilename for sibling in info.siblings or []}

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.pop("name", None)
            super().__init__(*args, **{**kwargs, "file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            super().update(n)
            progress(f"Downloading {name}", int(self.n), self.total)

    def get(file: str, revision: str | None) -> Path:
        return Path(hf_hub_download(repository, file, revision=revision, tqdm_class=Bar))

    config = get("config.json", revision)
    check(name, config)
    folder, commit = config.parent, config.parent.name
    for file in offered & {*_VOCABULARIES, *_OTHER_VOCABULARIES, *_TOKENIZER_EXTRAS, *_SETTINGS}:
        get(file, commit)
    if with_weights:  # they come last, so a folder that has them has everything
        kinds = [file for base in _WEIGHTS for file in (base, f"{base}.index.json")]
        if first := next((file for file in kinds if file in offered), None):
            get(first, commit)
        for file in _weight_files(folder):
            get(file, commit)
        if missing := missing_part(folder):
            raise CapError(f"The hub's copy of {name} lacks {missing}. Choose another model.")
    return ModelFiles(name, folder, from_hub=True)


def _as_folder(name: str) -> Path | None:
    try:
        folder = Path(name).expanduser()
        return folder.resolve() if folder.is_dir() else None
    except (OSError, RuntimeError):  # too long for a path, or ~nobody
        return None


def _fine_tuned(name: str) -> Path | None:
    """The folder of a model that ``finetune`` left in its default place."""
    if Path(name).name != name:
        return None
    folder = _as_folder(str(settings.models_folder() / name))
    return folder if folder and (folder / TUNING_FILE).exists() else None


def _weight_files(folder: Path) -> list[str]:
    for base in _WEIGHTS:
        if (folder / base).exists():
            return [base]
        index = folder / f"{base}.index.json"
        if index.exists():
            check_undamaged([index])
            return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    return []


def missing_part(folder: Path) -> str | None:
    if not (folder / "config.json").exists():
        return "config.json"
    if not (weights := _weight_files(folder)):
        return "the model's weights"
    if absent := [file for file in weights if not (folder / file).exists()]:
        return f"the weights in {absent[0]}"
    if not any((folder / file).exists() for file in _VOCABULARIES + _OTHER_VOCABULARIES):
        return "the tokenizer's files"
    return None


def check_undamaged(files: Iterable[Path]) -> None:
    for file in files:
        if is_damaged(file):
            # The hub's cache would link a deleted file to the same damaged bytes again.
            cached = file.parent.parent.name == "snapshots"
            fix = f"Delete {file.parents[2]} to download it" if cached else "Copy or make it"
            raise CapError(f"{file} is damaged or cut short. {fix} again.")


def is_damaged(file: Path) -> bool:
    """False for a file that is absent, or whose format cannot tell."""
    try:
        if file.suffix == ".json":
            content = json.loads(file.read_bytes())
            if file.name.endswith(".index.json"):
                return not all(isinstance(name, str) for name in content["weight_map"].values())
        elif file.suffix == ".safetensors":
            safe_open(file, "numpy")
        elif file.suffix == ".model":
            from sentencepiece import SentencePieceProcessor

            SentencePieceProcessor().LoadFromSerializedProto(file.read_bytes())
        elif file.suffix in (".bin", ".pt", ".pth"):
            with file.open("rb") as stream:  # torch once wrote bare pickles, and now writes zips
                return stream.read(1) != b"\x80" and zipfile.ZipFile(stream).testzip() is not None
    except (FileNotFoundError, PermissionError):
        return False
    except Exception:  # each format's reader raises its own kind
        return True
    return False
