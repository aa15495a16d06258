"""Story 4."""

from tests.support.world import ok

GROUNDS = {"reason": "Seen in the field.", "evidence": {"cases": 3}, "context": "A long afternoon."}


def lessons(world):
    return {memory["content"] for memory in world.agent.brief()["memories"] if memory["kind"] == "lesson"}


def test_a_lesson_changes_only_by_a_ruling_and_keeps_its_history(world):
    second = world.member("second", "ratifier")
    invariant = world.agent.propose("Never cut a tree without a permit.", invariant=True)
    world.rule(invariant)
    invariant = world.rule(invariant, by=second).memory
    edited, kept = world.remember("Survey every five years."), world.remember("Photograph each tree.")

    edit = ok(
        world.agent.post(
            "/proposals", GROUNDS, op="modify", memory_id=str(edited.pk), content="Survey every two years."
        ),
        201,
    )
    removal = GROUNDS | {"op": "remove", "memory_id": str(kept.pk)}
    removing = ok(world.agent.post("/proposals", removal), 201)
    assert lessons(world) == {"Survey every five years.", "Photograph each tree."}

    page = world.browser(world.ratifier).get(edit["url"]).text
    assert all(part in page for part in ("<del>five</del>", "<ins>two</ins>", "Never cut a tree", "A long afternoon."))
    world.rule(edit)
    checked = world.project.chain.events.filter(verb="vote.cast").latest("seq").details["invariants"]
    assert checked == [[str(invariant.pk), 1]]
    world.rule(removing, "reject", "Photos settle disputes.")

    assert lessons(world) == {"Survey every two years.", "Photograph each tree."}
    assert [version.content for version in edited.versions.order_by("number")] == [
        "Survey every five years.",
        "Survey every two years.",
    ]
    assert ok(world.agent.post("/proposals", removal), 409)["ruling"]["reason"] == "Photos settle disputes."
    assert not world.project.proposals.pending().exists()
