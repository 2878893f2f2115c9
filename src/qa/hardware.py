"""What this machine can do, and process settings that make the most of it."""

import atexit
import ctypes
import gc
import logging
import os
import platform
import shutil
import sys
import warnings
from pathlib import Path

lazy import torch

from qa.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
log = logging.getLogger(__name__)


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's buffers back to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


def collect_less() -> None:
    """Make full garbage collections rare, and skip the last ones: torch and transformers make each slow."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    # transformers imports torch's compiler, and that triton, which prints a page of "leaks" unless it is collected.
    if not may_have_gpu():
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
        logging.getLogger("torch.utils.flop_counter").setLevel(logging.ERROR)  # It would miss triton aloud.
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if not sys.modules.get("triton"):
        gc.freeze()


def limit_threads(threads: int) -> None:
    """Call before the numerical libraries are imported: each reads its variable once."""
    for name in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{name}_NUM_THREADS"] = str(threads)


def usable_cores() -> int:
    threads = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(threads), 1) if threads.isdigit() else os.process_cpu_count() or 1


def may_have_gpu() -> bool:
    """Whether NVIDIA's or AMD's driver is there and in view. Quick, since it does not ask torch."""
    driver = shutil.which("nvidia-smi") or any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd"))
    return _given_gpus() or (bool(driver) and not _gpus_hidden())


def pick_device(index: int | None = None) -> torch.device:
    """A GPU that works, or else the CPU. `index` chooses among several CUDA cards, for this whole process."""
    if _gpus_hidden() and not _given_gpus():
        return torch.device("cpu")
    if torch.backends.mps.is_available():
        return torch.device("mps" if index is None else "cpu")
    if not (fault := _cuda_fault(index)):
        return torch.device("cuda")
    if _given_gpus():
        raise UserError(f"this job was given a GPU, and torch cannot use it: {fault} Or set gpus_per_job: 0.")
    if may_have_gpu():
        log.warning("Running on the CPU, because torch cannot use this machine's GPU: %s", fault)
    return torch.device("cpu")


def _gpus_hidden() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")


def _given_gpus() -> bool:
    """The workflow tells each job how many it reserved."""
    return os.environ.get("QA_GPUS", "0") not in ("", "0")


def _cuda_fault(index: int | None) -> str | None:
    """Run one kernel: `is_available` hides why a driver will not do, and says yes to a card that has no kernels."""
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} is a build for CPUs only. Install one for CUDA."
    with warnings.catch_warnings(action="ignore"):
        try:
            torch.cuda.init()
        except RuntimeError as error:
            return f"{_gist(error)} torch {torch.__version__} needs a driver for CUDA {torch.version.cuda}."
        if index is not None:
            if index >= (count := torch.cuda.device_count()):
                raise UserError(f"workers: each needs a GPU of its own, and this machine shows {count}.")
            torch.cuda.set_device(index)
        try:
            torch.ones(1, device="cuda").item()
        except RuntimeError as error:
            if "no kernel image" not in str(error):
                return _gist(error)
            major, minor = torch.cuda.get_device_capability()
            return (
                f"the {torch.cuda.get_device_name()} is sm_{major}{minor}, and torch {torch.__version__} has kernels "
                f"for {', '.join(torch.cuda.get_arch_list())}. Install a build of torch for this card."
            )
    return None


def _gist(error: Exception) -> str:
    return str(error).splitlines()[0].split(". ")[0].rstrip(".") + "."


def gpu_memory(device: torch.device) -> int:
    """The card's size in bytes. Batches cut by what is free would round otherwise after a resume."""
    return int(torch.cuda.get_device_properties(device).total_memory)


def pick_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` means bf16 only where it is native: emulated, it is slower than fp32."""
    if precision == "auto":
        if device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        precision = "bf16" if native else "fp32"
    return {"bf16": torch.bfloat16, "fp32": torch.float32}[precision]
