"""How many times a second pydantic parses, validates and dumps one Verdict."""

import codecs
from pathlib import Path

from measuring import Clock, command_line, use_adapter
from pydantic import ValidationError

BATCH = 100  # so that reading the clock costs next to nothing


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("file", type=Path, help="a Verdict, as JSON")
    options = parser.parse_args()
    use_adapter("python")
    from pelion.models import Verdict

    try:
        document = options.file.read_bytes().removeprefix(codecs.BOM_UTF8)
        Verdict.model_validate_json(document)
    except (OSError, ValidationError) as error:
        parser.exit(2, f"cannot read a Verdict from {options.file}: {error}\n")

    clock = Clock(options.seconds)
    while clock.running():
        for _ in range(BATCH):
            # Straight from bytes to model, which is pydantic's quickest way.
            Verdict.model_validate_json(document).model_dump_json(by_alias=True)
        clock.cases += BATCH
    clock.report("pydantic", document_bytes=len(document))


if __name__ == "__main__":
    main()
