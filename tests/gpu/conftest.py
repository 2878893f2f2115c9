import pytest

from qa.errors import UserError
from qa.hardware import pick_device


@pytest.fixture(scope="session", autouse=True)
def cuda():
    """Fails, and does not skip: a green run must mean that a GPU did the work."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        with patch.context() as asking:
            asking.setenv("QA_GPUS", "1")
            try:
                fault = None if (device := pick_device()).type == "cuda" else f"torch offers only {device}"
            except UserError as error:
                fault = error
        if fault:
            pytest.exit(f"These tests need a CUDA GPU, and there is none to use ({fault})", returncode=1)
        yield device
