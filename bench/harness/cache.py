"""Results under build/bench, by the hash of everything that they depend on. Timings never go here."""

import functools
import hashlib
import importlib.metadata
import json
import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .bench import BUILD

VERSION_FLAGS = {"yosys": "-V", "nextpnr-ice40": "--version", "iverilog": "-V"}


@functools.cache
def version(tool: str) -> str:
    if tool not in VERSION_FLAGS:
        return f"{tool} {importlib.metadata.version(tool)}"
    done = subprocess.run([tool, VERSION_FLAGS[tool]], capture_output=True, text=True, check=True)
    return (done.stdout + done.stderr).splitlines()[0]


def cached(key: Sequence[object], compute: Callable[[], Any]) -> Any:
    """A path in the key stands for its file's contents."""
    digest = hashlib.sha256()
    for part in key:
        digest.update(hashlib.sha256(part.read_bytes() if isinstance(part, Path) else repr(part).encode()).digest())
    path = BUILD / "cache" / f"{digest.hexdigest()}.json"
    if path.exists():
        return json.loads(path.read_text())
    result = compute()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps(result))
    partial.replace(path)
    return result
