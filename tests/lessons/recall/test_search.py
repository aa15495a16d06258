"""The contract that both back ends keep."""

from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from lessons.models import MemoryVersion
from lessons.recall import indexer, upkeep
from lessons.recall.backends import embedded, pgvector, vector_table
from lessons.recall.importing.loading import import_memories
from lessons.recall.importing.reading import Item
from lessons.recall.models import Entry, IndexHead
from lessons.recall.search import search
from lessons.services import Warrant, Words, remember, revise
from memory_gov.access.scopes import Scope, find_scope
from memory_gov.audit import vocabulary
from memory_gov.audit.chain import audited
from memory_gov.ops.erasure.erasing import erase
from tests.support.outages import FULL_DISK, failing
from tests.support.recall import found, note
from tests.support.world import ok

pytestmark = pytest.mark.usefixtures("backend")

MODES = ("hybrid", "keyword", "vector")
LESSONS = [
    "Heritage oaks need a cable brace assessment before removal.",
    "Check every vendor agreement for a cap on liability.",
    "Refunds over $500 go to a supervisor.",
    "Flights to Zürich leave from terminal two.",
    "Order #W2378156 was damaged in transit.",
    "Order #W2378157 was damaged in transit.",
    "The permit for tree-case-4417 is on hold.",
    "The permit for tree-case-4471 is on hold.",
    "这棵橡树需要先做评估才能移除。",
]


def load(world, texts, user_id=None, **words):
    items = [Item("", Words(text, **words), user_id=user_id) for text in texts]
    import_memories(world.project, items, by=world.ratifier)


def change(world, memory, op, **fields):
    return ok(world.agent.post("/proposals", op=op, memory_id=str(memory.pk), reason="Outdated.", **fields), 201)


def test_meaning_is_found_without_a_word_in_common(world, model):
    load(world, LESSONS)
    assert found(world, "reviewing a supplier contract", mode="keyword") == []
    for mode in ("hybrid", "vector"):
        assert found(world, "reviewing a supplier contract", mode=mode)[0] == LESSONS[1]


def test_identifiers_accents_and_chinese_words_are_found(world, model):
    load(world, LESSONS)
    for query, position in {"zurich": 3, "#W2378156": 4, "W2378157": 5, "tree-case-4417": 6, "橡树": 8}.items():
        for mode in ("keyword", "hybrid"):
            assert found(world, query, mode=mode)[0] == LESSONS[position]


def test_the_exact_identifier_or_chinese_word_comes_before_texts_that_only_look_like_it(world, model):
    order = "The customer rang twice on Monday about #W2378156 and was promised a replacement kettle."
    oak = "客户昨天下午提到橡树的问题，希望我们尽快处理。"
    load(world, [order, oak, "你好", "树木", *(f"Order #W23781{number}" for number in range(57, 77))])
    assert found(world, "what happened with order #W2378156?")[0] == order
    assert found(world, "橡树")[0] == oak


def test_a_query_is_plain_text(world, model):
    load(world, LESSONS)
    for query in [
        '"',
        "NEAR(",
        "*",
        "-",
        "%",
        "%s",
        "the of and",
        "🌳🙂",
        "'; --",
        "\\",
        "\u200b",
        "[SEP]",
        "a b " * 1000,
    ]:
        for mode in MODES:
            assert ok(world.agent.post("/search", query=query, mode=mode))["degraded"] is None


def test_a_hit_says_how_far_to_trust_it_and_where_it_came_from(world):
    lesson = world.remember(LESSONS[0], topic="trees", case="tree-case-4417")
    note(world, "The oak was approved for removal.", source="citizen")
    response = world.agent.post("/search", query="heritage oak", user_id="lee")
    ratified, unreviewed = ok(response)["items"]
    assert ratified.items() >= {"id": str(lesson.pk), "trust": "ratified", "topic": "trees", "version": 1}.items()
    assert ratified["provenance"]["proposal_id"] == str(lesson.current.proposal_id)
    assert ratified["provenance"]["role"] == "ratifier"
    assert (unreviewed["trust"], unreviewed["provenance"]["source"]) == ("unreviewed", "citizen")
    assert 1 >= ratified["score"] > unreviewed["score"] > 0
    assert b"tree-case-4417" not in response.content


def test_only_what_is_in_force_comes_back(world, model):
    kept, modified, removed = (world.remember(f"Phone calls, {word}.") for word in ("kept", "old", "removed"))
    assert len(found(world, "phone calls")) == 3
    world.agent.propose("Phone calls, pending.")
    world.rule(world.agent.propose("Phone calls, rejected."), "reject")
    change(world, kept, "modify", content="Never phone calls.")
    world.rule(change(world, modified, "modify", content="Phone calls, new."))
    world.rule(change(world, removed, "remove"))
    remember(
        Scope(world.project), "member", Words("Phone calls, mine."), warrant=Warrant("reviewer"), by=world.reviewer
    )
    for mode in MODES:
        assert sorted(found(world, "phone calls", mode=mode)) == ["Phone calls, kept.", "Phone calls, new."]


def test_as_of_shows_memory_as_it_stood(world, model):
    before = timezone.now()
    lesson = world.remember("Refund up to $500.")
    first = timezone.now()
    world.rule(change(world, lesson, "modify", content="Refund up to $900."))
    second = timezone.now()
    world.rule(change(world, lesson, "remove"))
    stood = [found(world, "refund", as_of=at.isoformat()) for at in (before, first, second, timezone.now())]
    assert stood == [[], ["Refund up to $500."], ["Refund up to $900."], []]


def test_a_note_expires_unless_a_reviewer_has_adopted_it(world, settings):
    note(world, "Prefers email.")
    adopted = world.project.memories.get(pk=note(world, "Prefers mornings.")["id"])
    revise(adopted, Words("Prefers early mornings."), warrant=Warrant("reviewer"), by=world.reviewer)
    assert found(world, "prefers", user_id="lee", kinds=["note"]) == ["Prefers email."]
    with time_machine.travel(timezone.now() + timedelta(days=settings.NOTE_DAYS + 1)):
        assert found(world, "prefers", user_id="lee") == ["Prefers early mornings."]


def test_scope_is_a_wall(world, other_world, model):
    note(world, "oak for the user", user_id="crew-a")
    note(world, "oak for the case", case="c1", user_id=None)
    note(world, "oak for both", case="c1", user_id="crew-a")
    other_world.remember("oak of a rival")
    for name in ("crew_a", "crew", "%", "CREW-A"):
        note(world, "something else", user_id=name)
        assert found(world, "oak", user_id=name) == ["something else"]
    assert found(world, "oak") == found(world, "oak", case="c2") == []
    assert found(world, "oak", user_id="crew-a") == ["oak for the user"]
    assert found(world, "oak", case="c1") == ["oak for the case"]
    assert len(found(world, "oak", case="c1", user_id="crew-a")) == 3
    assert found(world, "oak", case="c1", user_id="crew-a", scopes=["user"]) == ["oak for the user"]


def test_another_users_words_do_not_move_a_score(world):
    note(world, "oak and maple")
    note(world, "oak alone")
    before = ok(world.agent.post("/search", query="oak maple", user_id="lee"))
    load(world, [f"maple {number}" for number in range(20)], user_id="kim")
    assert ok(world.agent.post("/search", query="oak maple", user_id="lee")) == before


@pytest.mark.parametrize("exact_rows", [2_000, 1])
def test_a_loose_match_in_the_topic_asked_for_beats_300_close_ones_outside_it(world, model, monkeypatch, exact_rows):
    monkeypatch.setattr(pgvector, "EXACT_ROWS", exact_rows)
    load(world, [f"refund policy {number}" for number in range(300)], topic="billing")
    load(world, ["Travellers may ask about a refund.", "Lunch is at noon."], topic="travel")
    upkeep.catch_up(world.project.pk)
    for mode in MODES:
        assert found(world, "refund policy", topics=["travel"], mode=mode)[0] == "Travellers may ask about a refund."
    assert found(world, "refund policy 217")[0] == "refund policy 217"
    assert found(world, "midday meal", mode="vector")[0] == "Lunch is at noon."


def test_group_and_properties_filter_exactly(world):
    load(world, ["oak one"], group="permits", properties={"gate": "arborist", "rank": 1})
    load(world, ["oak two"], group="Permits", properties={"gate": "clerk", "rank": "1"})
    assert found(world, "oak", group="permits") == found(world, "oak", properties={"rank": 1}) == ["oak one"]
    assert found(world, "oak", properties={"gate": "clerk", "rank": 1}) == []


def test_an_empty_query_lists_the_newest(world):
    load(world, ["first", "second"])
    note(world, "third")
    assert found(world, " ", user_id="lee", limit=2) == ["third", "second"]


def test_a_long_text_is_found_by_its_last_paragraph(world, model):
    filler = "The committee met and went through the minutes of the quarter. " * 12
    long = "\n\n".join([filler] * 6 + ["Dogs must be kept on a leash in the park."])
    load(world, [long], topic="minutes")
    load(world, LESSONS, topic="minutes")
    assert found(world, "rules for walking a puppy", mode="vector", topics=["minutes"])[0] == long
    assert found(world, "leash", mode="keyword") == [long]


def test_without_a_model_search_runs_on_keywords_says_so_and_catches_up(world, model, settings):
    settings.EMBEDDINGS = "off"
    load(world, LESSONS)
    answer = ok(world.agent.post("/search", query="vendor", mode="vector"))
    assert [hit["content"] for hit in answer["items"]] == [LESSONS[1]]
    assert answer["degraded"] == "Embeddings are turned off. Results are by keyword only."
    assert ok(world.agent.post("/search", query="vendor", mode="keyword"))["degraded"] is None
    settings.EMBEDDINGS = ""
    assert found(world, "supplier contract")[0] == LESSONS[1]


def test_memories_that_wait_for_vectors_compete_by_keyword(world, model):
    load(world, LESSONS)
    upkeep.catch_up(world.project.pk)
    load(world, [f"Parcel {number} is late." for number in range(40)])
    for mode in ("hybrid", "vector"):
        answer = ok(world.agent.post("/search", query="parcel 17", mode=mode))
        assert answer["items"][0]["content"] == "Parcel 17 is late."
        assert "waiting for their vectors" in answer["degraded"]
    upkeep.catch_up(world.project.pk)
    assert ok(world.agent.post("/search", query="parcel 17"))["degraded"] is None


def test_a_writer_makes_the_vector_once_its_lock_is_released(world, model, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        note(world, "Prefers email.")
        assert Entry.objects.get().model == ""
    assert Entry.objects.get().dimensions == 384


def test_a_lost_index_is_made_again_by_the_next_search(world):
    lesson = world.remember("Refund up to $500.")
    world.rule(change(world, lesson, "modify", content="Refund up to $900."))
    assert found(world, "refund") == ["Refund up to $900."]
    Entry.objects.all().delete()
    IndexHead.objects.all().delete()
    assert found(world, "refund") == ["Refund up to $900."]
    indexer.start_again(world.project.pk)
    assert found(world, "refund") == ["Refund up to $900."]


def test_erasure_leaves_no_terms_or_vectors(world, backend, monkeypatch):
    monkeypatch.setitem(vocabulary.VERBS, "user.erased", "erased a user")
    load(world, [f"secret {number}" for number in range(150)], user_id="lee")
    note(world, "secret of another", user_id="kim")
    scope, then = find_scope(world.project, by=world.admin, user_id="lee"), timezone.now()
    assert len(search(scope, "secret", limit=200).hits) == 150
    with audited(world.project, actor=world.admin) as chain:
        blank = dict.fromkeys((*MemoryVersion.TEXT, "salt"), "")
        MemoryVersion.objects.filter(memory__end_user=scope.user).update(erased_at=chain.now, **blank)
        chain.record("user.erased", scope.user)
    assert Entry.objects.count() == 1
    embedded.forget_erased()
    assert world.project.pk not in embedded.cache.projects()
    if backend == "pgvector":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT (SELECT COUNT(*) FROM recall_pgvector_passage), MAX(entries) FROM recall_pgvector_count"
            )
            assert cursor.fetchone() == (1, 1)
    assert search(scope, "secret", as_of=then).hits == []
    assert found(world, "secret", user_id="kim") == ["secret of another"]


@pytest.mark.parametrize("backend", ["embedded"], indirect=True)
def test_a_warm_search_is_one_query_and_shows_what_the_database_holds(world, django_assert_num_queries):
    world.remember("Refunds go to a supervisor.", topic="money")
    load(world, ["Refunds are capped."], properties={"limit": 500})
    note(world, "Refunds annoy this user.")
    scope = find_scope(world.project, by=world.admin, user_id="lee")
    search(scope, "refunds")
    with django_assert_num_queries(1):
        hits = search(scope, "refunds").hits
    assert len(hits) == 3
    for hit in hits:
        version = MemoryVersion.objects.get(pk=hit.version_id)
        memory = version.memory
        assert (hit.id, hit.kind, hit.scope, hit.end_user_id) == (
            memory.pk,
            memory.kind,
            memory.scope,
            memory.end_user_id,
        )
        assert (hit.created_at, hit.updated_at, hit.expires_at) == (
            memory.created_at,
            version.created_at,
            memory.expires_at,
        )
        for name in ("content", "trust", "group", "topic", "source", "properties", "proposal_id", "role"):
            assert getattr(hit, name) == getattr(version, name)


@pytest.mark.parametrize("mode", MODES)
def test_erased_text_is_gone_from_the_very_next_search(world, model, mode):
    note(world, "The secret is in the case.", case="private")
    note(world, "No secret here.")
    assert len(found(world, "secret", case="private", user_id="lee", mode=mode)) == 2
    scope = find_scope(world.project, by=world.admin, case="private", user_id="lee")
    erase(scope.case, by=world.admin)
    assert [hit.content for hit in search(scope, "secret", mode=mode).hits] == ["No secret here."]


@pytest.mark.parametrize("backend", ["embedded"], indirect=True)
def test_a_worker_keeps_within_its_cache_and_still_finds_everything(world, settings, backend):
    settings.SEARCH_CACHE_MB = 0
    for number in range(8):
        note(world, f"oak {number}", user_id=f"u{number}")
    for number in [*range(8), 0]:
        assert found(world, "oak", user_id=f"u{number}") == [f"oak {number}"]
    assert embedded.cache.nbytes < 25_000


@pytest.mark.parametrize("backend", ["pgvector"], indirect=True)
def test_both_back_ends_give_the_same_hits_and_scores(world, model, settings, backend):
    load(world, [*LESSONS, *(f"{lesson} See note {number}." for lesson in LESSONS for number in range(6))])
    upkeep.catch_up(world.project.pk)

    def answers():
        asked = [(query, mode) for query in ("damaged order", "oak permit on hold") for mode in MODES]
        hits = [search(Scope(world.project), query, mode=mode).hits for query, mode in asked]
        return {(i, hit.version_id): hit.score for i, each in enumerate(hits) for hit in each}

    by_pgvector = answers()
    settings.SEARCH_BACKEND = "embedded"
    assert answers() == pytest.approx(by_pgvector, abs=0.005)


@pytest.mark.parametrize("backend", ["pgvector"], indirect=True)
def test_a_search_that_cannot_copy_new_entries_is_a_503_and_finds_them_later(world, backend):
    assert found(world, "oak", user_id="lee") == []
    note(world, "The oak is protected.")
    with failing("recall_pgvector_passage", FULL_DISK):
        assert world.agent.post("/search", query="oak", user_id="lee").status_code == 503
    assert found(world, "oak", user_id="lee") == ["The oak is protected."]


@pytest.mark.parametrize("backend", ["pgvector"], indirect=True)
@pytest.mark.parametrize(
    ("sqlstate", "detail"),
    [
        (FULL_DISK, "The pgvector back end could not be set up: the cause"),
        ("42501", "The pgvector back end could not be set up: the cause"),  # No privilege.
        ("0A000", "The pgvector back end needs pgvector 0.8 or later: the cause"),  # No such extension.
        ("42704", "The pgvector back end needs pgvector 0.8 or later: the cause"),  # No such type.
    ],
)
def test_a_failed_set_up_blames_pgvectors_version_only_when_it_may_be_the_cause(
    world, backend, monkeypatch, sqlstate, detail
):
    note(world, "The oak is protected.")
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS recall_pgvector_cursor")
    monkeypatch.setattr(vector_table, "TABLES", f"DO $$ BEGIN RAISE 'the cause' USING ERRCODE = '{sqlstate}'; END $$;")
    refused = world.agent.post("/search", query="oak", user_id="lee")
    assert (refused.status_code, refused.json()["detail"]) == (503, detail)
