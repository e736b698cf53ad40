"""Timing Debian's ``weka`` by its own clock, which leaves out Java's start and the reading."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import arff

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))


def build_time(classifier, X, y, repeats=1):
    """The least seconds that, say, ``trees.J48`` takes to build its model."""
    frame = X.assign(label=y)
    attributes = [
        (name, "NUMERIC" if values.dtype.kind in "fi" else sorted(values.dropna().unique()))
        for name, values in frame.items()
    ]
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    with tempfile.TemporaryDirectory() as folder:
        training, test = Path(folder, "training.arff"), Path(folder, "test.arff")
        for path, data in (training, rows), (test, rows[:1]):
            path.write_text(arff.dumps({"relation": "r", "attributes": attributes, "data": data}))
        command = ["java", "-Xmx8g", "-cp", JAR, f"weka.classifiers.{classifier}"]
        command += ["-t", training, "-T", test]
        runs = [subprocess.check_output(command, text=True) for _ in range(repeats)]
    return min(float(re.search(r"to build model: ([\d.]+)", text)[1]) for text in runs)
