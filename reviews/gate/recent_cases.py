"""The ids of cases lately asked about, so that a call's history can be read in the same round trip as its case.

Only a guess: the case that is then read decides.
"""

MOST = 5_000

_ids: dict[str | None, int] = {}


def guess(case_hash: str | None) -> int | None:
    return _ids.get(case_hash)


def remember(case_hash: str | None, case_id: int) -> None:
    if len(_ids) >= MOST:
        _ids.clear()
    _ids[case_hash] = case_id
