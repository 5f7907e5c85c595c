"""Writes the C table of shipped files. Usage: embed_files.py OUTPUT.c FILE.yaml..."""

import sys
from pathlib import Path

KIND_OF_FOLDER = {"policies": "SOURCE_POLICY", "testbeds": "SOURCE_TESTBED"}


def table_row(path: Path) -> str:
    kind = KIND_OF_FOLDER.get(path.parent.name, "SOURCE_PROFILE")
    text = "".join(f"\\{byte:03o}" for byte in path.read_bytes())
    return f'    {{{kind}, "{path.stem}", "{text}"}},\n'


def main(output: str, *inputs: str) -> None:
    rows = "".join(table_row(Path(name)) for name in inputs)
    Path(output).write_text(
        '#include "spec/source.h"\n\n'
        f"const struct shipped_file SHIPPED_FILES[] = {{\n{rows}    {{0}},\n}};\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
