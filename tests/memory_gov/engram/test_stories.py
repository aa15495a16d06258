"""Programs written for Engram, with only their base URL and key changed."""

import pytest
from engram import APIError, HybridRetrieval

PENDING = "Removal of the heritage oak at 18 Cedar Lane is waiting for the arborist."
REJECTION = "No. First file a cable brace assessment."
LESSON = "Heritage oaks leaning toward a sidewalk need a brace assessment before removal is proposed."
WHERE = {"user_id": "inspector-lee", "group": "permit_hitl"}
AT_GATE = {"case_id": "tree-case-4417", "gate": "arborist"}


def add(client, text, **options):
    return client.runs.wait(client.memories.add(text, **options).run_id)


def test_an_application_with_its_own_review_screen_rules_through_a_delegate_key(engram, world):
    app = engram(world.delegate)
    runs = [
        add(app, PENDING, **WHERE, properties=AT_GATE),
        add(app, REJECTION, **WHERE, properties=AT_GATE | {"decision": "reject"}),
        add(app, LESSON, group="permit_lessons"),
    ]
    assert [(run.status, len(run.memories_created)) for run in runs] == [("completed", 1)] * 3

    found = app.memories.search(
        query="removal of the heritage oak",
        **WHERE,
        properties={"case_id": "tree-case-4417"},
        retrieval_config=HybridRetrieval(limit=5),
    )
    assert [(memory.content, memory.tags) for memory in found] == [(REJECTION, ["reviewed"]), (PENDING, ["reviewed"])]
    assert found[0].properties == AT_GATE | {"decision": "reject"}
    [lesson] = app.memories.search(query="oak leaning toward a sidewalk", group="permit_lessons")
    assert (lesson.content, lesson.tags) == (LESSON, ["ratified"])

    dashboard = world.browser(world.reviewer)
    for run, text in zip(runs, (PENDING, REJECTION, LESSON), strict=True):
        page = dashboard.get(world.project.memories.get(pk=run.memories_created[0].memory_id).get_absolute_url()).text
        assert text in page
        assert "via key" in page


def test_the_same_application_with_an_agent_key_decides_nothing(engram, world):
    app = engram(world.agent)
    add(app, PENDING, **WHERE, properties=AT_GATE)
    with pytest.raises(APIError, match="only a person decides") as refusal:
        add(app, REJECTION, **WHERE, properties=AT_GATE | {"decision": "reject"})
    assert refusal.value.status_code == 403
    lesson = add(app, LESSON, group="permit_lessons")

    assert (lesson.status, lesson.memories_created) == ("completed", [])
    assert [proposal.content for proposal in world.project.proposals.pending()] == [LESSON]
    assert len(app.memories.search(query="oak", group="permit_lessons")) == 0
    [note] = app.memories.search(query="oak", **WHERE, properties={"case_id": "tree-case-4417"})
    assert (note.content, note.tags) == (PENDING, ["unreviewed"])


def test_continual_learning_becomes_one_lesson_once_the_feedback_arrives(engram, world):
    app = engram(world.agent)
    pieces = [
        {"topic": "task_goal", "content": "Review a vendor services agreement for risk."},
        {"topic": "actions_taken", "content": "Flagged the indemnification clause."},
        {"topic": "feedback", "content": "Missed that the vendor contract had no limitation of liability."},
    ]

    def search():
        return app.memories.search(query="reviewing a software vendor contract", group="continual_learning")

    assert add(app, pieces[:2], group="continual_learning").memories_created == []
    assert (world.project.proposals.count(), len(search())) == (0, 0)
    add(app, pieces[2:], group="continual_learning")
    [proposal] = world.project.proposals.pending()
    assert len(search()) == 0
    world.rule(proposal)
    [lesson] = search()
    assert "limitation of liability" in lesson.content
    assert lesson.content not in [piece["content"] for piece in pieces]
