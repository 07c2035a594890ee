"""Reading and writing users' files without losing or misreading anything."""

import json
import os
import secrets
from pathlib import Path
from typing import Any


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, if it has at most `limit` bytes."""
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise ValueError(f"{path} is larger than the limit of {limit // 2**20} MB")
    return content


def read_text(path: Path, limit: int) -> str:
    """UTF-8, or what a byte order mark says."""
    content = read_bytes(path, limit)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8") from None


def read_json(path: Path, limit: int, version: int) -> dict[str, Any]:
    """A JSON object with a `format_version` of at most `version`."""
    text = read_text(path, limit)
    try:
        document: dict[str, Any] = json.loads(text)
        check_format_version(document, version)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    return document


def check_format_version(document: object, version: int) -> None:
    """Refuse a stored document unless its format is this version or an earlier one."""
    found = document.get("format_version") if isinstance(document, dict) else None
    if found is None:
        raise ValueError("it has no format_version")
    if found not in range(1, version + 1):
        raise ValueError(
            f"it has format_version {found!r}, and this release reads up to {version}; "
            "a newer drunkard-env may read it"
        )


def write_atomically(path: Path, content: bytes | str) -> None:
    """After a crash or a full disk, the path holds either the old content or all of the new."""
    part = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with part.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        part.unlink(missing_ok=True)


def json_text(document: object) -> str:
    """JSON as we store it."""
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, document: object) -> None:
    """Store a document as JSON, whole or not at all."""
    write_atomically(path, json_text(document))
