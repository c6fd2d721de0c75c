"""All that the last release, commit 39ff8ad, offers and stores. Later ones may add to it, and must keep it working."""
from harness import ROOT

DATA = ROOT / "test" / "data" / "release"
FIRST = DATA / "first"  # What the release before it stored, commit 3b9e549.
