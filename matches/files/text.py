import charset_normalizer

from roster.errors import Refused

# UTF-8, and what Excel and Notepad save as "Unicode text" and "ANSI".
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise Refused("The file is not text in a known encoding: save it as UTF-8.")
    return str(match)
