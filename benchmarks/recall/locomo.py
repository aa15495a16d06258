"""LoCoMo (Maharana et al., ACL 2024; snap-research/locomo) as a retrieval test: one memory a turn."""

import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

TUNING = (26, 30, 41, 42, 43)
TEST = (44, 47, 48, 49, 50)


@dataclass
class Conversation:
    turns: list[str]
    questions: list[tuple[str, set[int]]]  # each with the positions of the turns that answer it


def read(archive: Path, number: int) -> Conversation:
    with zipfile.ZipFile(archive) as files:
        data = json.loads(files.read(next(name for name in files.namelist() if Path(name).name == f"{number}.json")))
    turns = [turn for key, session in data.items() if re.fullmatch(r"session_\d+", key) for turn in session]
    positions = {turn["dia_id"]: i for i, turn in enumerate(turns)}
    questions = []
    for item in data["qa"]:
        named = re.findall(r"D\d+:\d+", " ".join(item["evidence"]))
        evidence = {positions[id_] for id_ in named if id_ in positions}
        if item["category"] <= 4 and evidence:
            questions.append((item["question"], evidence))
    return Conversation([f"{turn['speaker']}: {turn['text']}" for turn in turns], questions)
