"""Altering a model file, as a ZIP tool would."""

import hashlib
import io
import json
import zipfile

import numpy as np


def rewrite(path, name, change, sealed=False):
    """A change to None drops the member. With `sealed`, its digest is made anew."""
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    changed = change(members[name])
    members[name] = changed.encode() if isinstance(changed, str) else changed
    if sealed and changed is not None:
        digests = json.loads(members["sha256.json"])
        digests[name] = hashlib.sha256(members[name]).hexdigest()
        members["sha256.json"] = json.dumps(digests)
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            if content is not None:
                archive.writestr(member, content)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
