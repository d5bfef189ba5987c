"""What the manual's figures come from. Start each with `python -m benchmarks.NAME`."""

import sys
from pathlib import Path

# Those that use the app share the browser tests' driver.
sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "browser"))
