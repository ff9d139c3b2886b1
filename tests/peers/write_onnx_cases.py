"""Writes the operator cases of the installed onnx package, a folder for each. Usage: write_onnx_cases.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

for case in collect_testcases(None):
    data = Path(sys.argv[1]) / case.name / "test_data_set_0"
    data.mkdir(parents=True)
    onnx.save(case.model, data.parent / "model.onnx")
    for stem, values in zip(("input", "output"), case.data_sets[0], strict=True):
        for index, value in enumerate(values):
            if isinstance(value, np.ndarray | np.generic):
                value = onnx.numpy_helper.from_array(np.asarray(value))
            if isinstance(value, onnx.TensorProto):  # Lamina takes no sequence or optional.
                (data / f"{stem}_{index}.pb").write_bytes(value.SerializeToString())
