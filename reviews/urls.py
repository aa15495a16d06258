from django.urls import path

from reviews.views import cases, constraints, follow_ups, lineage, queue, reverting
from reviews.views.policy import rules, standing, stops

urlpatterns = [
    path("queue/", queue.queue, name="queue"),
    path("proposals/<uuid:proposal_id>/", queue.proposal, name="proposal"),
    path("proposals/<uuid:proposal_id>/vote/", queue.vote, name="vote"),
    path("proposals/<uuid:proposal_id>/revoke/", queue.revoke, name="revoke"),
    path("proposals/<uuid:proposal_id>/withdraw/", follow_ups.withdraw, name="withdraw"),
    path("proposals/<uuid:proposal_id>/again/", follow_ups.propose_again, name="propose_again"),
    path("proposals/<uuid:proposal_id>/dealt-with/", follow_ups.dealt_with, name="dealt_with"),
    path("follow-ups/", follow_ups.follow_up_list, name="follow_ups"),
    path("cases/", cases.case_list, name="cases"),
    path("cases/<int:case_id>/", cases.case_detail, name="case"),
    path("cases/<int:case_id>/state/", cases.close_or_reopen, name="case_state"),
    path("constraints/", constraints.constraint_list, name="constraints"),
    path("constraints/<uuid:constraint_id>/", constraints.constraint_detail, name="constraint"),
    path("memories/<uuid:memory_id>/lineage/", lineage.lineage, name="lineage"),
    path("memories/<uuid:memory_id>/retract/", reverting.revert, name="retract"),
    path("memories/<uuid:memory_id>/roll-back/<int:number>/", reverting.revert, name="roll_back"),
    path("policy/", rules.overview, name="policy"),
    path("policy/rules/new/", rules.edit_rule, name="policy_rule"),
    path("policy/history/", rules.history, name="policy_history"),
    path("policy/<int:version>/restore/", rules.restore, name="policy_restore"),
    path("policy/<int:version>/rules/<int:place>/", rules.edit_rule, name="policy_rule"),
    path("policy/<int:version>/rules/<int:place>/remove/", rules.remove_rule, name="policy_rule_remove"),
    path("policy/stops/", stops.switches, name="stops"),
    path("policy/stops/project/", stops.switch, name="stop"),
    path("policy/stops/<int:agent_id>/", stops.switch, name="stop"),
    path("policy/standing/", standing.standing_list, name="standing"),
    path("policy/standing/new/", standing.propose, name="standing_new"),
    path("policy/standing/<int:standing_id>/end/", standing.end, name="standing_end"),
]
