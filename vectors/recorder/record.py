"""Record the vector files from their oracles, or check that the stored files are current."""

import argparse
import os
import sys
from pathlib import Path

import files
from vector import RecordingError


def record() -> dict[Path, str]:
    # The SDK creates wallet folders and reads the command line when it is imported.
    os.environ["READ_ONLY"] = "1"
    del sys.argv[1:]
    from oracles import signing
    from topics import TOPICS

    texts = {files.VECTORS / f"{name}.json": files.render(about, cases()) for name, about, cases in TOPICS}
    return texts | {signing.STORE: signing.render_store()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if a file is not current")
    check_only = parser.parse_args().check
    try:
        texts = record()
    except ModuleNotFoundError as error:
        print(f"error: {error}; run ci/setup and use .venv/main/bin/python", file=sys.stderr)
        return 2
    except RecordingError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2

    problems = []
    for path, text in texts.items():
        if path.exists() and path.read_bytes() == text.encode():
            continue
        name = path.relative_to(files.VECTORS)
        if check_only:
            problems.append(f"{name}: not current; run vectors/recorder/record.py")
        else:
            path.write_bytes(text.encode())
            print(f"wrote {name}")
    stored = files.stored()
    problems += files.problems(stored)
    for problem in problems:
        print(problem, file=sys.stderr)
    if not problems:
        print(f"{len(stored)} files are valid; the {len(set(stored) & set(texts))} written here are current")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
