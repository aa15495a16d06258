import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.desk.listing import position_of
from reviews.desk.services.assigning import assign_proposal
from reviews.desk.services.commenting import add_comment
from tests.reviews.desk.support import JSON, Form, ask, status_of, text_of


def listed(world, query=""):
    response = world.browser(world.reviewer).get(world.url(f"queue/{query}"))
    return list(response.context["page"].rows)


def changes(world, **query):
    return world.browser(world.reviewer).get(world.url("queue/changes/"), query).json()


def test_filters_narrow_the_queue(world, other_world):
    refund, mine, settled = ask(world, 1), ask(world, 2, tool="cancel", user_id="ana"), ask(world, 3)
    wish = world.proposal(world.agent_key("scribe").propose("Likes tea.", scope="case", case="order-1"))
    ask(other_world)
    assign_proposal(mine, to=world.reviewer.member, by=world.reviewer)
    world.rule(settled)
    expected = {
        "": [refund, mine, wish],
        "?status=approved": [settled],
        "?status=any&kind=action": [settled, mine, refund],
        "?risk=low": [wish],
        "?agent=scribe": [wish],
        "?case=order-1": [refund, wish],
        "?assignee=me": [mine],
        "?assignee=nobody": [refund, wish],
        "?q=CANCEL+ana": [mine],
        "?q=%25": [],
        "?age=day": [],
        "?risk=extreme": [],
    }
    assert {query: listed(world, query) for query in expected} == expected


def test_a_ruling_by_plain_form_opens_the_next_under_the_same_filters(world):
    first, _, third = ask(world, 1), ask(world, 2, tool="cancel"), ask(world, 3)
    response = Form(world, world.reviewer, first).send("approve", query="?q=refund")
    assert response.url == f"{third.get_absolute_url()}?q=refund"


def test_a_search_is_one_step_in_the_history(world):
    def headers(current, query):
        sent = {"HX-Request": "true", "HX-Target": "listing", "HX-Current-URL": f"http://testserver/{current}"}
        return world.browser(world.reviewer).get(world.url(f"queue/{query}"), headers=sent).headers

    assert headers("", "?q=re&status=pending&kind=")["HX-Push-Url"] == world.url("queue/?q=re")
    assert headers("?q=re", "?q=refund")["HX-Replace-Url"] == world.url("queue/?q=refund")
    assert "HX-Push-Url" in headers("?q=re", "?q=re&risk=low")


def test_a_snapshot_holds_only_what_the_page_lacks(world, other_world):
    mine, foreign = str(ask(world).pk), str(ask(other_world).pk)
    since = position_of(world.project)
    assert changes(world, since=since, pane=mine, cached=mine) == {"position": since, "panes": {}, "messages": []}
    assert list(changes(world, since=since, pane=[mine, foreign, "junk"])["panes"]) == [mine]

    ask(world, 2)
    fresh = changes(world, since=since, pane=mine, cached=mine, kind="action")
    assert "order-2" in fresh["listing"]
    assert set(re.findall(r"/\?(\w+)=", fresh["listing"] + fresh["panes"][mine])) == {"kind"}


def test_a_rehearsal_finds_faults_and_records_nothing(world):
    proposal = ask(world)
    form, before = Form(world, world.reviewer, proposal), world.verbs()
    assert form.send("reject", "No.", keep="lesson", rehearse=1, headers=JSON).status_code == 204
    assert "A reason is required" in form.send("reject", rehearse=1, headers=JSON).json()["refused"]["why"]
    assert (world.verbs(), status_of(proposal), world.project.proposals.count()) == (before, "pending", 1)


def test_the_loser_of_a_race_sees_who_ruled_and_what_they_typed(world):
    proposal = ask(world)
    form = Form(world, world.reviewer, proposal)
    world.rule(proposal)
    response = form.send("reject", "Signed for <b>twice</b>.", until="a photo")
    assert response.status_code == 409
    for words in ("ratifier (ratifier) has already approved", "Signed for <b>twice</b>.", "a photo"):
        assert words in text_of(response)


def test_a_ruling_refused_after_its_page_has_gone_is_told_on_the_next(world):
    proposal = ask(world)
    form = Form(world, world.reviewer, proposal)
    world.rule(proposal, "reject")
    assert form.send("approve", leaving=1, headers=JSON).status_code == 409
    assert "Your ruling on refund was not recorded" in text_of(form.client.get(world.url("cases/")))


@pytest.mark.parametrize(("sent", "kept"), [("12.34", 12.3), ("nan", None), ("-9", None), ("1e999", None), ("x", None)])
def test_the_time_spent_reading_is_recorded_when_it_is_believable(world, sent, kept):
    Form(world, world.reviewer, ask(world)).send("approve", read_seconds=sent)
    assert world.project.chain.events.get(verb="vote.cast").details.get("read_seconds") == kept


def test_the_pages_take_as_many_queries_when_there_is_more_to_show(world):
    def grow(numbers):
        for number in numbers:
            world.rule(ask(world, number, user_id="ana"), "reject", f"Reason {number}.", by=world.reviewer)
            world.rule(ask(world, number, case="main", user_id="ana"))
            assign_proposal(ask(world, number, case="main", tool="hold"), to=world.ratifier.member, by=world.ratifier)
            world.agent.propose(f"Changed {number}.", op="modify", scope=None, memory_id=str(lesson.pk))
            add_comment(proposal, text="Hm.", by=world.member(f"member-{number}", "reviewer"))

    def queries():
        counts = []
        for url in (world.url("queue/"), proposal.get_absolute_url(), proposal.case.get_absolute_url(), audit):
            with CaptureQueriesContext(connection) as captured:
                assert client.get(url).status_code == 200
            counts.append(len(captured))
        return counts

    proposal, lesson = ask(world, 0, case="main", user_id="ana"), world.remember("First.")
    client, audit = world.browser(world.reviewer), "/admin/audit/event/?project=acme"
    grow([1])
    few = queries()
    grow([2, 3, 4])
    assert queries() == few
