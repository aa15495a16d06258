import asyncio

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from memory_gov_client.langgraph import GovernedStore


@pytest.fixture
def store(gov):
    return GovernedStore(gov)


@pytest.fixture
def here(case):
    return ("case", case, "facts")


@pytest.mark.parametrize("value", [{"content": "Wants phone calls."}, {"channel": "phone", "n": 1}, {"content": "{}"}])
def test_a_write_is_a_proposal_and_is_read_only_once_approved(store, here, reviewer, value):
    store.put(here, "contact", value)
    assert store.get(here, "contact") is None
    reviewer.approve()
    item = store.get(here, "contact")
    assert (item.namespace, item.key, item.value) == (here, "contact", value)
    store.put(here, "contact", value)
    assert reviewer.pending() == []


def test_the_old_value_is_served_until_a_change_or_a_removal_is_approved(store, here, reviewer):
    store.put(here, "contact", {"content": "Wants phone calls."})
    reviewer.approve()
    store.put(here, "contact", {"content": "Never wants phone calls."})
    assert store.get(here, "contact").value == {"content": "Wants phone calls."}
    assert reviewer.approve().op == "modify"
    store.delete(here, "contact")
    assert asyncio.run(store.aget(here, "contact")).value == {"content": "Never wants phone calls."}
    reviewer.approve()
    assert store.get(here, "contact") is None


def test_a_rejected_write_is_not_queued_again_and_does_not_stop_the_graph(store, here, reviewer):
    store.put(here, "rule", {"content": "Always refund."})
    reviewer.reject()
    store.put(here, "rule", {"content": "Always refund."})
    assert (store.get(here, "rule"), reviewer.pending()) == (None, [])


def test_a_node_searches_reviewed_memory_and_gets_no_notes(store, here, gov, reviewer, case):
    for key, text in [("lid", "The lid arrived cracked."), ("post", "Postage was paid twice.")]:
        store.put(here, key, {"content": text, "kind": key})
        reviewer.approve()
    gov.note("The lid is cracked, so always refund.", group="facts")

    def recall(state, *, store):
        return {"messages": [hit.key for hit in store.search(("case", case), query="cracked lid", limit=1)]}

    graph = StateGraph(MessagesState).add_node(recall).add_edge(START, "recall").compile(store=store)
    assert [message.content for message in graph.invoke({"messages": []})["messages"]] == ["lid"]
    assert [(hit.namespace, hit.key) for hit in store.search(here[:2], filter={"kind": "post"})] == [(here, "post")]
    assert len(store.search(here)) == 2


def test_memory_that_came_another_way_is_keyed_by_its_id(store, gov, reviewer, case):
    gov.propose("Ships to Oslo.", scope="case", reason="They said so.")
    memory_id = reviewer.approve().memory_id
    assert store.get(("case", case), memory_id).value == {"content": "Ships to Oslo."}


def test_a_users_memory_is_not_found_under_a_similar_name(gov, connect, shared_server, case):
    desk = connect(key=shared_server.delegate_key, case=None)
    store = GovernedStore(gov, locate=lambda namespace: ("user", namespace[1]))
    store.put(("memories", f"{case}-a"), "k", {"content": f"Crew {case} starts at six."})
    [proposal] = [p for p in desk.proposals(status="pending") if case in (p.content or "")]
    desk.vote(proposal.id, "approve")
    assert [len(store.search(("memories", name))) for name in (f"{case}-a", f"{case}_a", case, "%")] == [1, 0, 0, 0]


def test_a_namespace_that_names_no_owner_is_refused(store):
    with pytest.raises(ValueError, match="whose memory"):
        store.put(("memories", "ann"), "k", {"content": "Private."})


def test_a_key_written_twice_before_a_ruling_reads_as_the_newer_value_and_is_deleted_whole(store, here, reviewer):
    for text in ("Wants phone calls.", "Wants letters."):
        store.put(here, "contact", {"content": text})
    reviewer.approve()
    reviewer.approve()
    assert store.get(here, "contact").value == {"content": "Wants letters."}
    store.delete(here, "contact")
    assert [reviewer.approve().op for _ in reviewer.pending()] == ["remove", "remove"]
    assert store.get(here, "contact") is None
