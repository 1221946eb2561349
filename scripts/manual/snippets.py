"""The manual's code blocks, read from its Markdown and run as a reader would run them."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
# The comment marks a block that needs the reader's own data, a live service or a second terminal.
_BLOCK = re.compile(r"^(<!-- not run -->\n)?```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Snippet:
    language: str
    code: str
    runnable: bool

    def run(self, folder: Path) -> str:
        """Returns its standard output. `sightlore` is the command of the running Python."""
        program = [sys.executable] if self.language == "python" else ["bash", "-e"]
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        result = subprocess.run(
            [*program, "-c", self.code],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise RuntimeError(f"This block failed:\n{self.code}\n{result.stderr}")
        return result.stdout


def read_snippets(page: Path) -> list[Snippet]:
    blocks = _BLOCK.findall(page.read_text(encoding="utf-8"))
    return [Snippet(language, code, runnable=not mark) for mark, language, code in blocks]


def run_page(page: Path, folder: Path) -> dict[Snippet, str]:
    """What each runnable block printed, in order."""
    return {snippet: snippet.run(folder) for snippet in read_snippets(page) if snippet.runnable}
