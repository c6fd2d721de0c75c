"""All that release 0.1.0 offers and stores. Later releases may add to it, and must keep it working."""
from harness import ROOT

DATA = ROOT / "test" / "data" / "release"
