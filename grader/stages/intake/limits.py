"""The limits on what is handed in. docs/submissions.md states them."""

MB = 2**20

FILE_BYTES = 256 * MB  # one notebook with its stored outputs, or one student's zip
STUDENT_BYTES = 512 * MB  # what is unpacked for one student
STUDENT_FILES = 20_000
STUDENT_NOTEBOOKS = 50
STUDENT_ZIPS = 20
STUDENT_INDEX_BYTES = 16 * MB  # a zip's list of names, which is parsed whole
CLASS_INDEX_BYTES = 64 * MB
ZIP_DEPTH = 3
FOLDER_DEPTH = 32

SOURCE_BYTES = 32 * MB  # a notebook without its outputs
CELLS = 5_000
JSON_VALUES = 4_000_000  # more than the lines that Jupyter can store in SOURCE_BYTES
METADATA_BYTES = 4 * MB
PICTURES_BYTES = 32 * MB  # those pasted into one notebook, and again those that it links to

HELPER_BYTES = 16 * MB
HELPERS_BYTES = 64 * MB
HELPERS = 500

CAUSE_CHARACTERS = 400  # of a refusal that quotes a path, whose length the student chose


class Unreadable(Exception):
    """A student's file cannot be used. The message is the cause, as a clause that can follow the file's name."""


def megabytes(size: int) -> str:
    return f"{size // MB} MB"
