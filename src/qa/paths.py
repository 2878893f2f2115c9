"""Where the workflow's own files are: inside an installed wheel, or in the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent.parent
SNAKEFILE = ROOT / "Snakefile"
DEFAULTS = PACKAGE / "config" / "defaults.yaml"
PAPERS = ROOT / "config.yaml"
JOB_SCRIPT = ROOT / "workflow" / "scripts" / "job.py"
SAMPLE = ROOT / "examples" / "sample"
# Within a study.
STORE = Path("results/store")
