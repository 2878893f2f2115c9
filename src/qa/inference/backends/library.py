"""OpenVINO, with its telemetry off."""

import sys
from importlib import import_module

# OpenVINO and NNCF report their use unless this import fails, and OpenVINO does so as it loads.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
openvino = import_module("openvino")
# One for the process. Each gives its thread a signal stack, and if two are freed in the order they were made, the next
# signal, such as Ctrl-C, is a segmentation fault.
core = openvino.Core()
