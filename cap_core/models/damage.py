"""Say which of a model's files is damaged. The libraries that read them do not."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path

from safetensors import safe_open

from cap_core.base.errors import CapError


def check_whole(files: Iterable[Path]) -> None:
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
