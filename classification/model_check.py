"""Examines a model file from a stranger, before anything reads it into memory."""

import hashlib
from pathlib import Path

from classification.bundle import ARRAYS, MANIFEST, DamagedBundleError, opened
from classification.data.limits import Limit
from classification.model_file import ModelInfo, read_validation

MODEL_SIZE = Limit("SIGHTBENCH_MAX_MODEL_MB", 4000, "MB", 10**6)  # packed or unpacked
LARGEST_MANIFEST = 50 * 10**6  # bytes; a real one has under a twentieth of that


def check_model(path: Path) -> ModelInfo:
    """Raises InputError if the file is too large, damaged, or from a newer Sightbench."""
    with opened(path) as archive:
        entries = archive.infolist()
        MODEL_SIZE.check(sum(entry.file_size for entry in entries), "The unpacked model")
        locked = any(entry.flag_bits & 1 for entry in entries)
        if locked or archive.getinfo(MANIFEST).file_size > LARGEST_MANIFEST or archive.testzip():
            raise DamagedBundleError(path)
        info = ModelInfo.read(path)
        with archive.open(ARRAYS) as arrays:
            checksum = hashlib.file_digest(arrays, "sha256").hexdigest()  # type: ignore[call-overload]
        validation = read_validation(path)
    shape = (*validation.targets.shape, len(info.classes))
    if checksum != info.checksum or validation.probabilities.shape != shape or len(shape) != 2:
        raise DamagedBundleError(path)
    return info
