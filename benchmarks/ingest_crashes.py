"""Kill the server at random moments under load, and count what was lost or counted twice.

python -m benchmarks.ingest_crashes [--kills 20] [--seed 0]
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.app.server.crashes import crash_repeatedly


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=2, help="most load before each kill")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        found = crash_repeatedly(
            Path(folder, "home"), kills=args.kills, seed=args.seed, longest_seconds=args.seconds
        )
    print(json.dumps({"kills": args.kills} | found, indent=2))
    return int(found["traces_short"] + found["traces_counted_twice"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
